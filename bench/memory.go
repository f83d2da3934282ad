package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// measureMemory trains and scores ten million rows each through `hinge run`, a process of its own. It needs Linux.
func (b *bench) measureMemory() {
	const total, reports, batch = 10_000_000, 5, 1000
	binary, address := filepath.Join(b.scratch, "hinge"), freeAddress()
	check(exec.CommandContext(b.ctx, "go", "build", "-o", binary, "github.com/hinge/hinge/cmd/hinge").Run())
	worker := exec.CommandContext(b.ctx, binary, "run", "--set", "nats.listen="+address, "--set", "http.listen=127.0.0.1:0",
		"--set", "nats.store="+filepath.Join(b.scratch, "store"), "--set", "log.level=error")
	worker.Stderr = os.Stderr
	check(worker.Start())
	defer func() {
		check(worker.Process.Signal(os.Interrupt))
		check(worker.Wait())
	}()

	weather := b.dataSet("weather.csv.gz")
	payloads := messages(weather, span{0, weather.Len()}, batch)
	awaitWorker(address, payloads[0])
	l := b.dial(address)
	defer l.conn.Close()
	summaries := must(l.conn.SubscribeSync("hinge.summaries"))

	header("Rows learned, and scored", "Resident", "Most so far")
	const stretch = 20 // messages
	for sent := 0; sent < total; {
		for range stretch {
			l.store("hinge.train", rotate(&payloads))
		}
		sent += stretch * batch
		l.flood(payloads, stretch, stretch)
		if sent%(total/reports) == 0 {
			for seen := 0; seen < sent; {
				summary := must(arrowio.Decode(must(summaries.NextMsg(patience)).Data, model.DefaultSpec().Limits))
				seen = int(summary.Rows().Column("rows_seen").Ints[0])
			}
			row(fmt.Sprint(sent), megabytes(processMemory(worker, "VmRSS")), megabytes(processMemory(worker, "VmHWM")))
		}
	}
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func awaitWorker(address string, probe []byte) {
	conn := must(nats.Connect(address, nats.RetryOnFailedConnect(true), nats.ReconnectWait(50*time.Millisecond)))
	defer conn.Close()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if _, err := conn.Request("hinge.predict", probe, time.Second); err == nil || time.Since(began) > patience {
			check(err)
			return
		}
	}
}

func processMemory(process *exec.Cmd, field string) (bytes float64) {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid)))
	return 1024 * must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64))
}
