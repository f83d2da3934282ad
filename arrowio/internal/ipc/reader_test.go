package ipc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"testing"
	"testing/iotest"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

func TestReadingBatchByBatch(t *testing.T) {
	r := arrowtest.Readings(t)
	stream, file := arrowtest.Stream(t, nil, r, r.NewSlice(0, 0), r), arrowtest.File(t, r, r)
	limits := arrowtest.DefaultLimits
	limits.MessageRows = 4 // of each batch
	broken := errors.New("the disk broke")
	for _, c := range []struct {
		tables iter.Seq2[columnar.Table, error]
		want   string
	}{
		{readStream(iotest.OneByteReader(bytes.NewReader(stream)), limits), "[4 4]"},
		{readFile(bytes.NewReader(file), int64(len(file)), limits), "[4 4]"},
		{readStream(bytes.NewReader(arrowtest.Stream(t, nil, r.NewSlice(0, 0))), limits), "[0]"},
		{readStream(bytes.NewReader(stream[:len(stream)-20]), limits), "[4 truncated]"},
		{readStream(io.MultiReader(bytes.NewReader(stream[:len(stream)-20]), iotest.ErrReader(broken)), limits), "[4 the disk broke]"},
	} {
		var got []any
		for table, err := range c.tables {
			if refused, ok := errors.AsType[*refusal.Error](err); ok {
				got = append(got, refused.Code)
			} else if err != nil {
				got = append(got, err)
			} else {
				got = append(got, table.Len)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
}
