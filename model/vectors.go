package model

// Vectors lists support vectors. A row that supports several class pairs may
// be listed once for each.
type Vectors struct {
	Version   uint64 // of the model
	LabelKind Kind
	List      []Vector
	IDs       Column // Int or Text, a cell for each of List; Empty if the rows had no id
	Features  Rows   // Float, Bool, List and Text columns in the user's own units, a row for each of List
}

// Vector is a support vector of one class pair.
type Vector struct {
	Row                   int64 // its position among the labelled rows, from 0
	Label, ClassA, ClassB string
	Alpha                 float64
	Slack                 float64 // max(0, 1 − y·g(x)); NaN if unknown
	Distance              float64 // past its margin: Slack/‖w‖
	Region                Region
}

// Region is where a support vector lies, within the solver's tolerance.
type Region uint8

// The regions, by rising slack.
const (
	UnknownRegion Region = iota // the solver gives no margins
	OnMargin                    // slack 0
	InsideMargin                // between 0 and 1
	OnBoundary                  // 1
	Misclassified               // above 1
)

// String returns the value of the region column, which is empty for UnknownRegion.
func (r Region) String() string {
	return [...]string{"", "on_margin", "inside_margin", "on_boundary", "misclassified"}[r]
}
