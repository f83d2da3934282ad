package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// writeLoad is a trickle of rows beside much that is kept.
type writeLoad struct {
	name     string
	width    int
	waiting  int // rows sent to score beforehand, whose labels never come
	perSec   int
	lasts    time.Duration // long enough to take in a checkpoint
	settings []string
}

var writeLoads = []writeLoad{
	{"5 rows a second of 1,536 features", 1536, 0, 5, 2 * time.Minute, nil},
	{"1 row a second, while 100,000 of 384 features wait", 384, 100_000, 1, 7 * time.Minute, []string{"labels.wait=1h"}},
}

// measureWrites has one process host the broker and score, while another trains and a third stands by.
func (b *bench) measureWrites() {
	header("Load", "Written to disk", "In the worst minute", "Longest until a row serves", "Take-over after kill -9")
	for _, load := range writeLoads {
		row(append([]string{load.name}, b.measureLoad(load)...)...)
	}
}

func (b *bench) measureLoad(load writeLoad) []string {
	const window = 1000
	host := b.startWorker("roles=score")
	defer host.stop()
	join := func() *exec.Cmd {
		command := b.hinge(append([]string{"roles=train", "nats.url=" + host.conn.ConnectedUrl()}, load.settings...)...)
		check(command.Start())
		return command
	}
	trainer, rows := join(), &embeddings{random: rand.New(rand.NewPCG(1, 1)), width: load.width}
	var served atomic.Int64 // rows behind the newest model
	must(host.conn.Subscribe("hinge.summaries", func(m *nats.Msg) {
		served.Store(must(arrowio.Decode(m.Data, model.DefaultSpec().Limits)).Rows().Column("rows_seen").Ints[0])
	}))
	learned := int64(0)
	learn := func(n int) {
		rows.send(host.link, "hinge.train", n)
		learned += int64(n)
	}
	awaitServed := func(count int64) {
		for began := time.Now(); served.Load() < count; time.Sleep(10 * time.Millisecond) {
			if time.Since(began) > patience {
				check(errStopped)
			}
		}
	}
	learn(window)
	awaitServed(learned)
	rows.send(host.link, "hinge.score", load.waiting)
	standby := join()
	defer func() { check(errors.Join(standby.Process.Signal(os.Interrupt), standby.Wait())) }()
	learn(1)
	awaitServed(learned)
	time.Sleep(15 * time.Second) // for the checkpoint that all this has earned

	var written series // so far, at each second
	var longest time.Duration
	var latest sync.Mutex
	var waits sync.WaitGroup
	for tick := time.Tick(time.Second / time.Duration(load.perSec)); len(written) <= int(load.lasts.Seconds()); {
		written.add(host.written())
		for range load.perSec {
			<-tick
			learn(1)
			sent, count := time.Now(), learned
			waits.Go(func() {
				awaitServed(count)
				latest.Lock()
				defer latest.Unlock()
				longest = max(longest, time.Since(sent))
			})
		}
	}
	waits.Wait()
	takeOver := timed(func() {
		check(trainer.Process.Kill())
		_ = trainer.Wait() // it says that it was killed
		learn(1)
		awaitServed(learned)
	})
	var minutes series
	for second := 60; second < len(written); second++ {
		minutes.add((written[second] - written[second-60]) / 60)
	}
	mean := (written[len(written)-1] - written[0]) / load.lasts.Seconds()
	return []string{megabytes(mean) + "/s", megabytes(slices.Max(minutes)) + "/s", duration(longest.Seconds()), duration(takeOver)}
}

// embeddings makes rows with a list of random numbers that float32 holds, as a neural network gives them.
type embeddings struct {
	random *rand.Rand
	width  int
	next   int64
}

func (e *embeddings) send(to *link, subject string, rows int) {
	const batch = 50
	for ; rows > 0; rows -= batch {
		id, label := model.Column{Name: "id", Kind: model.Int}, model.Column{Name: "label", Kind: model.Int}
		list := model.Column{Name: "embedding", Kind: model.List, Width: e.width}
		for range min(rows, batch) {
			id.Ints, label.Ints = append(id.Ints, e.next), append(label.Ints, e.next%2)
			e.next++
			for range e.width {
				list.Floats = append(list.Floats, float64(float32(e.random.NormFloat64())))
			}
		}
		columns := []model.Column{id, list, label}
		if subject == "hinge.score" {
			columns = columns[:2]
		}
		for _, payload := range must(arrowio.FromRows(model.Rows{Len: len(id.Ints), Columns: columns}).Encode(1 << 19)) {
			to.store(subject, payload)
		}
	}
}
