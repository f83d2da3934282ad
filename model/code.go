package model

import (
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
)

func codeCurve(c *codec.Coder, curve *logistic.Curve) { codeFloats(c, &curve.Slope, &curve.Intercept) }

func codeKind(c *codec.Coder, kind *Kind, allowed ...Kind) {
	codec.Int(c, kind)
	c.Check(slices.Contains(allowed, *kind), "kind of column")
}

func codeClass(c *codec.Coder, label *string) {
	codec.String(c, label)
	c.Check(len(*label) <= MaxLabelBytes, "label")
}

func codeInts[T int | int64](c *codec.Coder, values ...*T) {
	for _, v := range values {
		codec.Int(c, v)
	}
}

func codeFloats(c *codec.Coder, values ...*float64) {
	for _, v := range values {
		c.Float(v)
	}
}

func codeStrings[T ~string](c *codec.Coder, values ...*T) {
	for _, v := range values {
		codec.String(c, v)
	}
}

// codeOptional codes whether a value is there, and says so.
func codeOptional[T any](c *codec.Coder, v **T) bool {
	present := *v != nil
	c.Bool(&present)
	if present && c.Reading() {
		*v = new(T)
	}
	return present
}

func codeScaling(c *codec.Coder, s *Scaling) { codeFloats(c, &s.Centre, &s.Factor) }
