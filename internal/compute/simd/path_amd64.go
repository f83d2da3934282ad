package simd

import "golang.org/x/sys/cpu"

func vectorPaths() (supported []*path) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F {
		supported = append(supported, &avx512)
	}
	return append(supported, &avx2)
}

var avx512 = path{
	name: "avx512", spin: spinAVX512F32, spinFlops: 12 * 16 * 2,
	single: Ops[float32]{
		Lanes: 64, Narrow: narrowInBlocks, Dots: dotsAVX512F32, ExpSum: expSumAVX512F32,
		Exp2: exp2AVX512F32, Tanh: tanhAVX512F32, Power: powerAVX512F32,
		Accumulate: accumulateAVX512F32, AddScaled: addScaledAVX512F32, AddProducts: addProductsAVX512F32,
		Step: stepAVX512F32, Partner: partnerAVX512F32,
	},
	double: Ops[float64]{
		Lanes: 32, Narrow: narrow[float64], Dots: dotsAVX512F64, ExpSum: expSumAVX512F64,
		Exp2: exp2AVX512F64, Tanh: tanhAVX512F64, Power: powerAVX512F64,
		Accumulate: accumulateAVX512F64, AddScaled: addScaledAVX512F64, AddProducts: addProductsAVX512F64,
		Step: stepAVX512F64, Partner: partnerAVX512F64,
	},
}

var avx2 = path{
	name: "avx2", spin: spinAVX2F32, spinFlops: 12 * 8 * 2,
	single: Ops[float32]{
		Lanes: 24, Narrow: narrowInBlocks, Dots: dotsAVX2F32, ExpSum: expSumAVX2F32,
		ToFixed: toFixedAVX2F32, FixedDots: fixedDotsAVX2F32,
		Exp2: exp2AVX2F32, Tanh: tanhAVX2F32, Power: powerAVX2F32,
		Accumulate: accumulateAVX2F32, AddScaled: addScaledAVX2F32, AddProducts: addProductsAVX2F32,
		Step: stepAVX2F32, Partner: partnerAVX2F32,
	},
	double: Ops[float64]{
		Lanes: 12, Narrow: narrow[float64], Dots: dotsAVX2F64, ExpSum: expSumAVX2F64,
		Exp2: exp2AVX2F64, Tanh: tanhAVX2F64, Power: powerAVX2F64,
		Accumulate: accumulateAVX2F64, AddScaled: addScaledAVX2F64, AddProducts: addProductsAVX2F64,
		Step: stepAVX2F64, Partner: partnerAVX2F64,
	},
}

// narrowInBlocks gives the assembly all the whole blocks that there are. Memory limits its speed, so AVX-512 uses the AVX2 version.
func narrowInBlocks(panel []float32, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64) {
	const blockRows, blockColumns = 8, 4
	for whole := len(centre) - len(centre)%blockColumns; len(rows) >= blockRows && whole > 0; {
		for _, x := range rows[:blockRows] {
			_ = x[len(centre)-1] // a caller's short row must not be read past its end
		}
		narrowAVX2F32(panel, squares, rows, centre[:whole], lines, scale)
		for lane := 0; lane < blockRows && whole < len(centre); lane++ {
			squares[lane] += narrowRow(panel[lane:], rows[lane][whole:], centre[whole:], lines[whole:], scale)
		}
		panel, squares, rows = panel[blockRows:], squares[blockRows:], rows[blockRows:]
	}
	narrow(panel, squares, rows, centre, lines, scale)
}
