package simd

import "golang.org/x/sys/cpu"

func vectorPaths() (supported []*path) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F {
		if cpu.X86.HasAVX512VNNI {
			avx512.single.ToFixed, avx512.single.FixedDots = toFixedAVX512F32, fixedDotsAVX512F32
		}
		supported = append(supported, &avx512)
	}
	return append(supported, &avx2)
}

// Memory limits the speed of Narrow, so AVX-512 uses the AVX2 version.
var avx512 = path{
	name: "avx512", spin: spinAVX512F32, spinFlops: 12 * 16 * 2,
	single: Ops[float32]{
		Lanes: 64, Narrow: narrowInBlocks(narrowAVX2F32), Dots: dotsAVX512F32, ExpSum: expSumAVX512F32,
		Exp2: exp2AVX512F32, Tanh: tanhAVX512F32, Power: powerAVX512F32,
		Accumulate: accumulateAVX512F32, AddScaled: addScaledAVX512F32, AddFour: addFourAVX512F32, AddProducts: addProductsAVX512F32,
		Step: stepAVX512F32, Partner: partnerAVX512F32,
	},
	double: Ops[float64]{
		Lanes: 32, Narrow: narrow[float64], Dots: dotsAVX512F64, ExpSum: expSumAVX512F64,
		Exp2: exp2AVX512F64, Tanh: tanhAVX512F64, Power: powerAVX512F64,
		Accumulate: accumulateAVX512F64, AddScaled: addScaledAVX512F64, AddFour: addFourAVX512F64, AddProducts: addProductsAVX512F64,
		Step: stepAVX512F64, Partner: partnerAVX512F64,
	},
}

var avx2 = path{
	name: "avx2", spin: spinAVX2F32, spinFlops: 12 * 8 * 2,
	single: Ops[float32]{
		Lanes: 24, Narrow: narrowInBlocks(narrowAVX2F32), Dots: dotsAVX2F32, ExpSum: expSumAVX2F32,
		ToFixed: toFixedAVX2F32, FixedDots: fixedDotsAVX2F32,
		Exp2: exp2AVX2F32, Tanh: tanhAVX2F32, Power: powerAVX2F32,
		Accumulate: accumulateAVX2F32, AddScaled: addScaledAVX2F32, AddFour: addFourAVX2F32, AddProducts: addProductsAVX2F32,
		Step: stepAVX2F32, Partner: partnerAVX2F32,
	},
	double: Ops[float64]{
		Lanes: 12, Narrow: narrow[float64], Dots: dotsAVX2F64, ExpSum: expSumAVX2F64,
		Exp2: exp2AVX2F64, Tanh: tanhAVX2F64, Power: powerAVX2F64,
		Accumulate: accumulateAVX2F64, AddScaled: addScaledAVX2F64, AddFour: addFourAVX2F64, AddProducts: addProductsAVX2F64,
		Step: stepAVX2F64, Partner: partnerAVX2F64,
	},
}
