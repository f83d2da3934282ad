package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

// MaxForgetIDs is the most ids in one forget. Their hashes take about 100 KiB of its record.
const MaxForgetIDs = 10_000

const (
	hashBytes = 8
	// keepForget gives a command ample time to read how its forget ended.
	keepForget = time.Hour
)

// Forget is a request to forget rows, and how far it has come. It rides beside
// the head in a record with a subject of its own, so no other record carries it.
// A command stores it, and the trainer stores it again after each of its two steps.
type Forget struct {
	Number uint64 `json:"number"` // from 1, in the order in which they apply
	ID     string `json:"id"`
	Hashes []byte `json:"hashes"`          // of the ids, one after another
	Keys   []byte `json:"keys,omitempty"`  // likewise, of the keys that it is for; none for all
	Reset  bool   `json:"reset,omitempty"` // the keys only start afresh, and nothing is deleted

	// Position is the end of the input when it was asked for, and then where it was applied.
	Position streams.Position `json:"position"`
	Applied  *Applied         `json:"applied,omitempty"`
	Erased   *Erased          `json:"erased,omitempty"`

	At time.Time `json:"-"` // when its record was last stored
}

// Applied says what a forget took out of the learner.
type Applied struct {
	Learned   int    `json:"learned"`
	Waiting   int    `json:"waiting"`
	LastModel uint64 `json:"last_model"` // no later trained version knows the rows
}

// Erased says what a forget has deleted from the broker, and what it has left.
type Erased struct {
	Models    int  `json:"models"`
	InUse     Some `json:"in_use,omitzero"`    // versions that hold the rows, and go once they are replaced
	Unchecked Some `json:"unchecked,omitzero"` // uploaded versions, of which only the support vectors can be known

	Vectors      int    `json:"vectors"`
	Undeleted    Some   `json:"undeleted,omitzero"` // sequences of vectors messages
	Cause        string `json:"cause,omitempty"`    // of that
	ReportStream string `json:"report_stream"`

	Inputs    Some `json:"inputs,omitzero"`      // sequences of the messages that brought the rows
	Unknown   Some `json:"unknown,omitzero"`     // places of the ids that no input message has
	LostInput bool `json:"lost_input,omitempty"` // the rows may be older than the input stream, so no earlier model is safe
}

// Some counts numbers, and keeps the first few, so that a record stays small.
type Some struct {
	Count int      `json:"count"`
	First []uint64 `json:"first"`
}

// Add counts one more.
func (s *Some) Add(n uint64) {
	const few = 50
	if s.Count++; s.Count <= few {
		s.First = append(s.First, n)
	}
}

func (s *Some) merge(other Some) {
	for _, n := range other.First {
		if !slices.Contains(s.First, n) {
			s.Add(n)
		}
	}
	s.Count += other.Count - len(other.First)
	slices.Sort(s.First)
}

// Add takes in the outcome of the same request in another partition. Each has searched the whole input for unknown ids.
func (f *Forget) Add(other Forget) {
	f.Applied.Learned, f.Applied.Waiting = f.Applied.Learned+other.Applied.Learned, f.Applied.Waiting+other.Applied.Waiting
	e, o := f.Erased, other.Erased
	e.Models, e.Vectors, e.Cause, e.LostInput = e.Models+o.Models, e.Vectors+o.Vectors, cmp.Or(e.Cause, o.Cause), e.LostInput || o.LostInput
	e.InUse.merge(o.InUse)
	e.Unchecked.merge(o.Unchecked)
	e.Undeleted.merge(o.Undeleted)
	e.Inputs.merge(o.Inputs)
}

// hashID gives one hash to the spellings that a person cannot tell apart: accents that are
// joined to their letters or not, and a time and the nanoseconds by which a learner knows it.
func hashID(id string) [hashBytes]byte {
	if date := len(time.DateOnly); len(id) > date && id[date] == 'T' {
		if at, err := time.Parse(time.RFC3339, id); err == nil {
			id = strconv.FormatInt(at.UnixNano(), 10)
		}
	}
	sum := sha256.Sum256([]byte(norm.NFC.String(id)))
	return [hashBytes]byte(sum[:])
}

// IDs are a forget's ids: the place of each, by its hash.
type IDs map[[hashBytes]byte]int

// IDs returns those to forget.
func (f Forget) IDs() IDs { return idsOf(f.Hashes) }

// KeyIDs returns the keys that it is for.
func (f Forget) KeyIDs() IDs { return idsOf(f.Keys) }

func idsOf(hashes []byte) IDs {
	ids := IDs{}
	for place := range len(hashes) / hashBytes {
		ids[[hashBytes]byte(hashes[place*hashBytes:])] = place
	}
	return ids
}

func hashesOf(ids []string) (hashes []byte) {
	for _, id := range ids {
		hash := hashID(id)
		hashes = append(hashes, hash[:]...)
	}
	return hashes
}

// Test returns Has, or nil if there are none, and so no restriction.
func (ids IDs) Test() func(string) bool {
	if len(ids) == 0 {
		return nil
	}
	return ids.Has
}

// Find returns the place of an id in the request.
func (ids IDs) Find(id string) (place int, found bool) {
	place, found = ids[hashID(id)]
	return place, found
}

// Has reports whether an id is among them.
func (ids IDs) Has(id string) bool {
	_, found := ids.Find(id)
	return found
}

func forgetRecord(number uint64) string { return "forget." + strconv.FormatUint(number, 10) }

var errOldTrainer = errors.New("this stage's last trainer is of an earlier release, which cannot forget rows; upgrade the workers, start one, and run this again")

// Request says which rows to forget: those with any of the IDs, if there are some, and likewise any of the Keys.
type Request struct {
	IDs, Keys []string
	Reset     bool // as in Forget
}

// RequestForget stores a request for the input up to a position. It returns its number.
func (l *Ledger) RequestForget(ctx context.Context, r Request, through streams.Position) (uint64, error) {
	f := Forget{ID: newID(), Position: through, Hashes: hashesOf(r.IDs), Keys: hashesOf(r.Keys), Reset: r.Reset}
	if err := l.conn.Retry(ctx, "reading the control stream", func() error { return l.checkRoom(ctx, len(r.IDs)+len(r.Keys)) }); err != nil {
		return 0, err
	}
	_, err := l.update(ctx, func(h *Head) (string, error) {
		if h.Format == 1 {
			return unchanged, conn.Final(errOldTrainer)
		}
		if f.Number > 0 { // an earlier try may have been stored
			if stored, err := l.findForget(ctx, f.Number); err != nil || stored.ID == f.ID {
				return unchanged, err
			}
		}
		h.LastForget++
		f.Number, h.forget = h.LastForget, &f
		return forgetRecord(f.Number), nil
	})
	return f.Number, err
}

// checkRoom leaves half of a message, and half of a bounded control stream, to the rest of the ledger.
func (l *Ledger) checkRoom(ctx context.Context, ids int) error {
	const idBytes = hashBytes*4/3 + 1 // in base64
	if most := min(MaxForgetIDs, int(l.conn.NATS.MaxPayload())/2/idBytes); ids > most {
		return conn.Final(fmt.Errorf("one forget takes at most %d ids on this broker, not %d; split them", most, ids))
	}
	info, err := l.conn.Info(ctx, l.names.Control())
	if err == nil && info.Config.MaxBytes > 0 && int64(info.State.Bytes)+int64(ids*idBytes) > info.Config.MaxBytes/2 {
		return conn.Final(fmt.Errorf("stream %s has no room for so many more ids; forget fewer, or raise its max_bytes", info.Config.Name))
	}
	return err
}

// FindForget returns a forget as it stands. Its Number is 0 if the ledger has no such record.
func (l *Ledger) FindForget(ctx context.Context, number uint64) (f Forget, err error) {
	err = l.conn.Retry(ctx, "reading a forget", func() (err error) {
		f, err = l.findForget(ctx, number)
		return err
	})
	return f, err
}

func (l *Ledger) findForget(ctx context.Context, number uint64) (Forget, error) {
	record, err := l.conn.Last(ctx, l.names.Control(), l.subject(forgetRecord(number)))
	if record == nil {
		return Forget{}, err
	}
	return l.decodeForget(record)
}

func (l *Ledger) decodeForget(record *conn.Stored) (Forget, error) {
	var beside struct{ Forget Forget }
	if err := json.Unmarshal(record.Data, &beside); err != nil {
		return Forget{}, l.notOurs(record.Seq, err)
	}
	beside.Forget.At = record.At
	return beside.Forget, nil
}

// ListForgets returns those that are kept, by rising number.
func (l *Ledger) ListForgets(ctx context.Context) (all []Forget, err error) {
	var seq uint64
	err = l.conn.Retry(ctx, "listing forgets", func() error {
		for {
			record, err := l.conn.After(ctx, l.names.Control(), l.subject("forget.*"), seq)
			if record == nil {
				return err
			}
			f, err := l.decodeForget(record)
			if err != nil {
				return err
			}
			all, seq = append(all, f), record.Seq
		}
	})
	slices.Reverse(all) // one that was stored again meanwhile counts as it is now
	slices.SortStableFunc(all, func(a, b Forget) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(all, func(a, b Forget) bool { return a.Number == b.Number }), err
}

// NoteForget records how far a forget has come. It may run beside the term's other methods.
func (t *Term) NoteForget(ctx context.Context, f Forget) error {
	_, err := t.update(ctx, func(h *Head) (string, error) {
		h.forget = &f
		return forgetRecord(f.Number), nil
	})
	return err
}

// ExpireForgets removes the records of those that are long done, and that no replay can meet,
// since the input stream now starts past them. It keeps the last one that is done.
func (l *Ledger) ExpireForgets(ctx context.Context, start streams.Position) error {
	all, err := l.ListForgets(ctx)
	all = slices.DeleteFunc(all, func(f Forget) bool { return f.Erased == nil })
	for _, f := range all[:max(len(all)-1, 0)] {
		passed := start.Stream == f.Position.Stream && start.Seq >= f.Position.Seq
		if err == nil && passed && all[len(all)-1].At.Sub(f.At) > keepForget {
			err = l.purgeRecord(ctx, forgetRecord(f.Number))
		}
	}
	return err
}
