package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Stage is all that the verdict on a stage rests on, with or without keys.
type Stage struct {
	Heads   []ledger.Head // by partition
	Workers []roster.Worker
	Now     time.Time
}

// Of returns the facts of one partition, as if it were a stage.
func (s Stage) Of(partition int) Facts {
	f := Facts{Workers: s.Workers, Now: s.Now}
	if partition < len(s.Heads) {
		f.Head = s.Heads[partition]
	}
	if !f.Head.Layout.Keyed() {
		return f
	}
	f.Workers = slices.Clone(s.Workers)
	for i := range f.Workers {
		w := &f.Workers[i]
		w.Trainer = w.Partition(partition)
		if w.Evidence == nil {
			continue
		}
		e := *w.Evidence
		if w.Evidence = &e; partition < len(e.Loaded) {
			e.Model = e.Loaded[partition]
		}
		if partition > 0 { // scored rows belong to no partition, so the first keeps their incidents
			e.BadRows = nil
		}
	}
	return f
}

// Judge returns the verdict. With keys, what several partitions have in common is one finding.
func (s Stage) Judge() Verdict {
	first := s.Of(0)
	if !first.Head.Layout.Keyed() {
		return Judge(first)
	}
	whole, v := s.whole(), Verdict{}
	var each [][]Finding
	for p := range s.Heads {
		f := s.Of(p)
		incidents := f.Incidents()
		findings := f.incidentFindings(incidents)
		if serving := f.Head.Serving(); serving != nil && f.trainer() != nil {
			findings = append(findings, f.learnerFindings(&f.trainer().Learner)...)
		}
		if f.Head.Pinned != nil {
			findings = append(findings, f.pinFindings()...)
		}
		v.Incidents, each = append(v.Incidents, incidents...), append(each, slices.DeleteFunc(findings, isUntested))
		if good := lastGood(incidents); good != 0 {
			v.LastGood = append(v.LastGood, good)
		}
	}
	return whole.conclude(v, slices.Concat(whole.stalls(), merged(each), s.fleetFindings(whole), whole.inputFindings()))
}

func isUntested(f Finding) bool { return f.Code == "untested" }

// whole returns facts in which one trainer has all the rows, and one head has the newest model and the newest pin.
func (s Stage) whole() Facts {
	f := Facts{Head: Newest(s.Heads), Workers: slices.Clone(s.Workers), Now: s.Now}
	sum := roster.Trainers(s.Workers)
	for i, w := range f.Workers {
		if w.Trainer != nil {
			f.Workers[i].Trainer = sum
		}
	}
	return f
}

// Newest returns a head that stands for all partitions, with the latest of their models and of their pins.
func Newest(heads []ledger.Head) (all ledger.Head) {
	later := func(a, b *ledger.Manifest) *ledger.Manifest {
		if a == nil || b != nil && b.Version > a.Version {
			return b
		}
		return a
	}
	for _, h := range heads {
		all.Layout, all.KeyPins = h.Layout, append(all.KeyPins, h.KeyPins...)
		all.Trained, all.Uploaded, all.Pinned = later(all.Trained, h.Trained), later(all.Uploaded, h.Uploaded), later(all.Pinned, h.Pinned)
	}
	return all
}

// merged returns one finding for each kind that the partitions have, in the words of the one that had it first.
func merged(byPartition [][]Finding) (all []Finding) {
	var where [][]string
	for p, findings := range byPartition {
		for _, found := range findings {
			at := slices.IndexFunc(all, func(f Finding) bool {
				return f.Code == found.Code && f.Level == found.Level && f.until.IsZero() == found.until.IsZero()
			})
			switch number := strconv.Itoa(p); {
			case at < 0:
				all, where = append(all, found), append(where, []string{number})
			case slices.Contains(where[at], number):
			case found.Since.Before(all[at].Since):
				all[at], where[at] = found, slices.Insert(where[at], 0, number)
			default:
				where[at] = append(where[at], number)
			}
		}
	}
	for i := range all {
		switch found := &all[i]; {
		case len(byPartition) == 1 || found.Code == badRowsCode || found.Code == "key_failed" && len(where[i]) == 1:
		case len(where[i]) == 1:
			found.what = fmt.Sprintf("in partition %s, %s", where[i][0], found.what)
		default:
			found.what = fmt.Sprintf("that is so in %d of %d partitions; in partition %s, %s", len(where[i]), len(byPartition), where[i][0], found.what)
		}
	}
	return all
}

// fleetFindings are those about the models and their training that no one partition can tell.
func (s Stage) fleetFindings(whole Facts) (findings []Finding) {
	trainer := whole.trainer()
	if whole.Head.Serving() == nil || trainer == nil {
		findings = whole.lackFindings()
		if trainer != nil && trainer.Learner.Keys.Keys > 1 && len(s.Heads) > 1 && whole.task() == solver.Classify {
			findings[0].remedy = "if each key has only one class, lower keys.partitions, so that their rows meet in a shared model"
		}
		return slices.Concat(findings, whole.notes())
	}
	if idle := s.untrained(); idle > 0 {
		findings = append(findings, Finding{
			Code: "no_trainer", Level: Warning, Headline: "Some keys have no trainer",
			what:   fmt.Sprintf("%d of %d partitions are neither judged nor updated, and keep their last models", idle, len(s.Heads)),
			remedy: "the other workers take them over within failover.lease; if this lasts, see their logs",
		})
	}
	if borrowing := s.borrowing(); borrowing > 0 {
		findings = append(findings, Finding{
			Code: "borrowed_model", Level: Warning, Headline: "Some keys are answered by a model of other keys",
			what:   fmt.Sprintf("%d of %d partitions have no model, as when all their labels are of one class; those predictions are not judged", borrowing, len(s.Heads)),
			remedy: "with so few keys, lower keys.partitions, so that they share a model that has seen their rows",
		})
	}
	keys := trainer.Learner.Keys
	if keys.Troubled > 0 {
		findings = append(findings, Finding{
			Code: "keys_failing", Level: Warning, Headline: fmt.Sprintf("%s of %s keys %s attention", humanize.Comma(int64(keys.Troubled)), humanize.Comma(int64(keys.Keys)), english.PluralWord(keys.Troubled, "needs", "need")),
			what: describeWorst(keys.Worst), remedy: whole.byTask("check their producers and labels", "look into their alerts") + "; `hinge status --key KEY` shows one, and `hinge reset --key KEY` starts it afresh",
		})
	}
	if keys.Full != "" {
		findings = append(findings, Finding{Code: "keys_full", Level: Warning, Headline: "New keys get no model of their own", what: keys.Full})
	}
	if !trainer.Learner.Serving.Tested {
		findings = append(findings, whole.untested())
	}
	return slices.Concat(findings, whole.loadedFindings(), whole.notes())
}

// untrained counts the partitions of a worker that does not answer. One that is changing hands has no claim, or that of a worker that does.
func (s Stage) untrained() (partitions int) {
	for p, head := range s.Heads {
		claims := func(w roster.Worker) bool { return strings.HasPrefix(head.Claim, w.ID+"/") }
		if s.Of(p).trainer() == nil && head.Claim != "" && !slices.ContainsFunc(s.Workers, claims) {
			partitions++
		}
	}
	return partitions
}

// borrowing counts the partitions that have learned a good many rows, and still have no model.
func (s Stage) borrowing() (partitions int) {
	const many = 200
	for p, head := range s.Heads {
		if t := s.Of(p).trainer(); head.Serving() == nil && t != nil && t.Learner.RowsSeen >= many && t.Learner.Problem != "" {
			partitions++
		}
	}
	return partitions
}

func describeWorst(keys []model.KeyState) string {
	const described, longest = 3, 60
	var texts []string
	for _, k := range keys[:min(len(keys), described)] {
		texts = append(texts, fmt.Sprintf("%.*q: %s", longest, k.Key, k.Problem))
	}
	return strings.Join(texts, "; ")
}
