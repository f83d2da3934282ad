package release

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"
)

func TestFieldsOfTheFileCommandsAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		work, got := release(t.TempDir()), facts{}
		data, file := r.path(mixedRows), work.path("model")
		sets := []string{"columns.features=[y, colour, embedding]"}
		for _, args := range [][]string{
			{"fit", data, "-o", file, "--probability", "--set=kernel=linear"},
			{"fit", data, "-o", file},
			{"backtest", data},
			{"tune", data, "--rows=600", "--batch=100", "--set=window.size=200"},
		} {
			got.addFields(t, args[0]+" --json ", hinge(t, sets, append(args, "--json")...))
		}
		for _, name := range []string{"linear", "probabilities"} {
			got.addFields(t, "model show --json ", hinge(t, nil, "model", "show", r.path("models/"+name+"/model"), "--json"))
		}
		for _, command := range []string{"predict", "predict --explain"} {
			hinge(t, []string{"columns.keep=colour"}, append(strings.Fields(command), file, data, "-o", work.path("out.arrow"))...)
			reader, err := ipc.NewFileReader(bytes.NewReader(work.read(t, "out.arrow")))
			must(t, err)
			addColumns(got, command, reader.Schema())
			must(t, reader.Close())
		}
		r.expectFacts(t, "file-commands", got)
	})
}
