package main

import "github.com/hinge/hinge/internal/compute/simd"

// These are a whole tile of records, and as many terms as gram adds in float32 when their signs cancel.
const records, flushEvery = 128, 64

// callPrimitives runs ExpSum and Dots on one panel of dense rows, and returns how many values each computed.
// No branch of either depends on the values, so they are left at zero.
func callPrimitives(features int) (values int) {
	ops, recordLen := simd.For[float32](), simd.RecordHead+features
	panel, record := make([]float32, (1+features)*ops.Lanes), make([]float32, recordLen)
	terms := make([]simd.Term[float32], simd.Group)
	for i := range terms {
		terms[i] = simd.Term[float32]{Record: record, Coef: 1}
	}
	var groups []float32
	for end := simd.Group; end <= records; end += simd.Group {
		groups = simd.AppendGroup(groups, terms, features, end%flushEvery == 0)
	}
	ops.ExpSum(make([]float64, ops.Lanes), panel, groups, features)
	ops.Dots(make([]float32, records*ops.Lanes), panel, record, make([]int32, records), features, recordLen, len(panel))
	return records * ops.Lanes
}
