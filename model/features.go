package model

// Feature is one dimension of the space in which a Model works.
type Feature struct {
	Name            string  // "temp", "embedding[3]" or "carrier=UA"
	OneHot          bool    // 1 if a text column has this value, else 0
	Mean, Deviation float64 // over the window when it was last scaled, in the user's own units
	Scaling         Scaling
}

// Weights is the decision function of one class pair of a linear model, in the
// user's own units: Σ Values[j]·x[j] + Bias is above 0 for the class For.
type Weights struct {
	For, Against string
	Values       []float64 // one for each of the Model's Features
	Bias         float64
}
