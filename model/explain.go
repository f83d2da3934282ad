package model

// Explanation breaks down the decision between a row's predicted class and its
// closest rival. Values above 0 speak for the prediction.
type Explanation struct {
	Class, Rival string // empty for a BadRow
	Bias         float64
	Vectors      []Contribution // the largest in size first
}

// Contribution is one support vector's term, α·y·K(x, vector), in a decision.
type Contribution struct {
	ID    string // the vector's id, or without one its position among the labelled rows
	Label string
	Value float64
}
