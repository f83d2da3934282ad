package stage

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

const (
	// modelRate is the bytes a second that models and their reports may take, beyond as many as come in.
	modelRate = 1 << 20
	// maxModelWait overrides that, so that a learned row serves within ten seconds.
	maxModelWait = 8 * time.Second
)

// publication is where and how often a partition's models go to the scorers, and which went last.
type publication struct {
	config   configs.Publish
	subjects configs.Subjects
	spec     string // a digest
	term     *ledger.Term
	backend  partition
	outbox   *outbox.Outbox
	metrics  *metrics
	budget   budget

	fitted      streams.Position // the input behind what waits
	last        *ledger.Manifest // perhaps a predecessor's
	obsolete    uint64           // versions up to this may hold rows that have been forgotten since
	publishedAt time.Time
}

func newPublication(config configs.Config, b partition, term *ledger.Term, box *outbox.Outbox, metrics *metrics) *publication {
	return &publication{
		config: config.Publish, subjects: config.ResolvedSubjects(), spec: digest(config.Spec),
		term: term, backend: b, outbox: box, metrics: metrics, budget: budget{rate: modelRate, shares: len(b.ledgers)},
	}
}

// digest tells whether two trainers would fit the same rows alike.
func digest(s model.Spec) string {
	s.Retrain, s.Labels, s.Keys = model.Retrain{}, model.Labels{}, model.Keys{}
	text, _ := json.Marshal(s) // it has only plain values
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

// pause returns how long until the next version may go.
func (p *publication) pause() time.Duration {
	since := time.Since(p.publishedAt)
	return max(p.config.Interval-since, min(p.budget.wait(), maxModelWait-since))
}
