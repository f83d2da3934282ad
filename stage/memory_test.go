package stage_test

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/hinge/hinge/internal/natstest"
)

// BenchmarkMemory has a default worker, in a process of its own with its
// broker, score ten million rows while it learns a tenth as many.
func BenchmarkMemory(b *testing.B) {
	const messages, size, stride = 10_000, 1000, 100
	w := startProcess(b)
	s := &bench{B: b, conn: natstest.Connect(b, load(b, "nats.url="+w.NATS)), weather: weather(b)}
	resident := regexp.MustCompile(`(?m)^process_resident_memory_bytes (.*)$`)
	var megabytes []float64
	for sent := 0; b.Loop(); {
		for i := range messages {
			payload := s.rows(i%18*size, size)
			if i%10 == 0 {
				must(s.conn.JS.Publish(b.Context(), "hinge.train", payload))
			}
			must(s.conn.JS.Publish(b.Context(), "hinge.score", payload))
			if sent++; sent%stride == 0 {
				natstest.Await(b, "the scorer", func() bool { return must(s.conn.Info(b.Context(), "hinge_outputs")).State.LastSeq >= uint64(sent) })
				_, metrics := w.get("/metrics")
				megabytes = append(megabytes, must(strconv.ParseFloat(resident.FindStringSubmatch(metrics)[1], 64))/1e6)
			}
		}
	}
	quarter := len(megabytes) / 4
	b.ReportMetric(slices.Max(megabytes), "peak-MB")
	b.ReportMetric(median(megabytes[quarter:2*quarter]), "second-quarter-MB")
	b.ReportMetric(median(megabytes[3*quarter:]), "last-quarter-MB")
}

func startProcess(b *testing.B) *worker {
	program := filepath.Join(b.TempDir(), "hinge")
	if out, err := exec.Command("go", "build", "-o", program, "../cmd/hinge").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	process := exec.Command(program, "run", "--set", "nats={url: '', listen: '127.0.0.1:0', store: "+b.TempDir()+"}", "--set", "http.listen=127.0.0.1:0")
	logs := bufio.NewScanner(must(process.StderrPipe()))
	if err := process.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	w := new(worker)
	for w.HTTP == "" && logs.Scan() {
		_ = json.Unmarshal(logs.Bytes(), &w.Addresses) // only the line that says ready has these keys
	}
	go func() {
		for logs.Scan() {
			continue // a full pipe would stop the worker
		}
	}()
	return w
}
