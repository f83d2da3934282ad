package dashboard

import "strings"

// Finding is a line of the verdict, as the page shows it.
type Finding struct {
	Level    Level  `json:"level"`
	Headline string `json:"headline"`
	Detail   string `json:"detail"`
}

// Level chooses a Finding's mark and colour.
type Level string

// The first four are for the verdict's levels failing, warning, unknown and ok.
const (
	Bad  Level = "bad"
	Warn Level = "warn"
	Wait Level = "wait"
	Good Level = "good"
	Note Level = "note"
)

// sentence gives an error's text a capital and a full stop.
func sentence(s string) string { return strings.ToUpper(s[:1]) + s[1:] + "." }
