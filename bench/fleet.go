package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
)

// site is a stage with keys. One process hosts the broker and scores, and others train.
type site struct {
	*process
	*dealer
	settings []string
	ledgers  ledger.Stage
	client   *conn.Conn
	last     uint64 // the sequence of the last input
}

func (b *bench) newSite(keys, window int, settings ...string) *site {
	s := &site{dealer: newDealer(b.dataSet("weather.csv.gz").Rows(), keys)}
	s.settings = slices.Concat(settings, []string{"columns.key=key", fmt.Sprint("window.size=", window)})
	s.process = b.startWorker(append(s.settings, "roles=score")...)
	config := must(configs.Load("", append(s.settings, "nats.url="+s.conn.ConnectedUrl())...))
	s.client = must(conn.Connect(config, conn.Options{}))
	s.ledgers = ledger.Open(s.client, config.Name, ledger.LayoutOf(config))
	return s
}

func (s *site) close() {
	s.client.Close()
	s.stop()
}

func (s *site) join() *process {
	command := s.hinge(append(s.settings, "roles=train", "nats.url="+s.conn.ConnectedUrl())...)
	command.Stderr = os.Stderr
	check(command.Start())
	return &process{s.dial(s.conn.ConnectedUrl()), command}
}

func (s *site) await(what string, holds func() bool) {
	for began := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > 2*patience {
			check(errors.New("gave up waiting for " + what))
		}
	}
}

func (s *site) awaitEvenShares(trainers int) {
	s.await("even shares", func() bool {
		even := 0
		for _, w := range must(roster.Ask(s.ctx, s.client, "hinge", nil)) {
			if len(w.Partitions) == keyPartitions/trainers {
				even++
			}
		}
		return even == trainers
	})
}

func (s *site) batch(choose func() int) []byte {
	return must(arrowio.FromRows(s.deal(keyBatchRows, choose)).Encode(1 << 19))[0]
}

func (s *site) train(payloads ...[]byte) {
	for _, payload := range payloads {
		s.last = must(s.js.Publish(s.ctx, "hinge.train", payload)).Sequence
	}
}

// fill gives each key so many rows, one key after another.
func (s *site) fill(rows int) {
	for range len(s.next) * rows / keyBatchRows {
		s.train(s.batch(func() int { return s.turnOf(rows) }))
	}
	s.turn = 0
	s.train(s.batch(s.atRandom))
	s.awaitPublished()
}

// awaitPublished waits until each partition has a model of all the input. The last message must have had rows for each.
func (s *site) awaitPublished() {
	s.await("the models", func() bool {
		return !slices.ContainsFunc(must(s.ledgers.Heads(s.ctx)), func(h ledger.Head) bool { return h.Trained == nil || h.Trained.Position.Seq < s.last })
	})
}

// trickle sends 1,000 rows a second to keys at random.
func (s *site) trickle(lasts time.Duration) {
	for range lasts / time.Second {
		next := time.After(time.Second)
		s.train(s.batch(s.atRandom))
		<-next
	}
}

// timeNextRows returns the seconds until new rows are in each partition's models.
func (s *site) timeNextRows() float64 {
	return timed(func() {
		s.train(s.batch(s.atRandom))
		s.awaitPublished()
	})
}

// measureFleet runs real workers.
func (b *bench) measureFleet() {
	header("Measure", "With keys", "Yardstick", "Ratio")
	rates := b.compareKeyedScoring()
	row("Rows scored, of 1,000 warm keys; beside one model", rate(rates[0].median()), rate(rates[1].median()), rates[0].over(rates[1]).percent())
	var alone, each series
	for range b.runs {
		alone.add(b.timeBacklog(1))
		each.add(b.timeBacklog(2))
	}
	row("Processor time of the busier of two trainers; beside one alone", duration(each.median()), duration(alone.median()), each.over(alone).ratio())
	takeOvers := b.timeTakeOvers()
	row("From kill -9 of one of two trainers of 10,000 keys to new models in every partition", duration(slices.Min(takeOvers))+" to "+duration(slices.Max(takeOvers)), "", "")
}

func (b *bench) compareKeyedScoring() (rates [2]series) {
	s := b.newSite(someKeys, keyWindow)
	defer s.close()
	trainer := s.join()
	s.fill(keyWindow)
	trainer.stop()
	one := b.startWorker(fmt.Sprint("window.size=", keyWindow), "columns.ignore=key")
	defer one.stop()
	one.store("hinge.train", s.batch(func() int { return 0 }))
	var batches [][]byte
	for range timedBatches {
		batches = append(batches, s.batch(s.atRandom))
	}
	one.awaitModel(batches[0], "")
	s.flood(batches, len(batches), 1)
	for range b.runs {
		inTurn(&rates, func() float64 { return keyBatchRows * s.flood(batches, 250, 64) }, func() float64 { return keyBatchRows * one.flood(batches, 250, 64) })
	}
	return rates
}

// timeBacklog returns the processor seconds of the busiest trainer, from its start to its exit.
func (b *bench) timeBacklog(trainers int) (most float64) {
	s := b.newSite(someKeys, keyWindow)
	defer s.close()
	var all []*process
	for range trainers {
		all = append(all, s.join())
	}
	var backlog [][]byte
	for range 1000 {
		backlog = append(backlog, s.batch(s.atRandom))
	}
	s.awaitEvenShares(trainers)
	s.train(backlog...)
	s.awaitPublished()
	for _, p := range all { // at once, so that none takes another's partitions over
		check(p.command.Process.Signal(os.Interrupt))
	}
	for _, p := range all {
		p.conn.Close()
		check(p.command.Wait())
		most = max(most, (p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()).Seconds())
	}
	return most
}

func (b *bench) timeTakeOvers() (seconds series) {
	s := b.newSite(manyKeys, keyWindow)
	defer s.close()
	survivor := s.join()
	s.fill(keyWindow)
	for range b.runs {
		doomed := s.join()
		s.awaitEvenShares(2)
		s.trickle(10 * time.Second)
		check(doomed.command.Process.Kill())
		seconds.add(s.timeNextRows())
		doomed.conn.Close()
		_ = doomed.command.Wait() // it reports the kill
	}
	survivor.stop()
	return seconds
}

// measureLargeFleet runs once.
func (b *bench) measureLargeFleet() {
	const keys, window, steady = 100_000, 50, time.Minute
	s := b.newSite(keys, window, "keys.limit=110000")
	defer s.close()
	trainer := s.join()
	filling := timed(func() { s.fill(window) })
	filled := s.written()
	s.trickle(steady)
	s.awaitPublished()
	state := roster.Trainers(must(roster.Ask(s.ctx, s.client, "hinge", nil))).Learner.Keys

	header("Measure", "Figure")
	row("Keys; with a model of their own", fmt.Sprintf("%d; %d", state.Keys, state.OwnModels))
	row("Learning their first 50 rows each", duration(filling))
	row("Written to disk meanwhile, the input too", megabytes(filled))
	row("Then, a second, at 1,000 rows a second to keys at random", megabytes((s.written()-filled)/steady.Seconds()))
	row("The trainer's resident memory: then, and at its peak", megabytes(trainer.memory("VmRSS"))+" and "+megabytes(trainer.memory("VmHWM")))
	row("From SIGTERM to its exit", duration(timed(trainer.stop)))
	trainer = s.join()
	defer trainer.stop()
	row("From its next start to new models in every partition", duration(s.timeNextRows()))
}
