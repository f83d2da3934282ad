package release

import "testing"

// TestRecord writes the files that the other tests open. Those then record what the release makes of them.
func TestRecord(t *testing.T) {
	if *recordTo == "" {
		t.Skip("only testdata/record runs this")
	}
	r := release(*recordTo)
	t.Run("data", r.recordData)
	t.Run("models", r.recordModels)
	t.Run("checkpoints", r.recordCheckpoints)
	t.Run("folder", r.recordFolder)
}
