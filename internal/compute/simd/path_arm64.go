package simd

// Every arm64 processor has NEON, and the path uses nothing newer than ARMv8.0.
func vectorPaths() []*path { return []*path{&neon} }

// There is no fixed point. SMLAL makes four 16-bit products, no more than FMLA
// does of float32, and SDOT takes only 8 bits and is not in ARMv8.0.
var neon = path{
	name: "neon", spin: spinNEONF32, spinFlops: 24 * 4 * 2,
	single: Ops[float32]{
		Lanes: 16, Narrow: narrowInBlocks(narrowNEONF32), Dots: dotsNEONF32, ExpSum: expSumNEONF32,
		Exp2: exp2NEONF32, Tanh: tanhNEONF32, Power: powerNEONF32,
		Accumulate: accumulateNEONF32, AddScaled: addScaledNEONF32, AddFour: addFourNEONF32, AddProducts: addProductsNEONF32,
		Step: stepNEONF32, Partner: partnerNEONF32,
	},
	double: Ops[float64]{
		Lanes: 8, Narrow: narrow[float64], Dots: dotsNEONF64, ExpSum: expSumNEONF64,
		Exp2: exp2NEONF64, Tanh: tanhNEONF64, Power: powerNEONF64,
		Accumulate: accumulateNEONF64, AddScaled: addScaledNEONF64, AddFour: addFourNEONF64, AddProducts: addProductsNEONF64,
		Step: stepNEONF64, Partner: partnerNEONF64,
	},
}
