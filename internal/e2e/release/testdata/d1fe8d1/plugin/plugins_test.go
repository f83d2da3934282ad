package main

import (
	"testing"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/plugintest"
)

func TestLaplace(t *testing.T) { plugintest.Kernel(t, "laplace") }

func TestReservoir(t *testing.T) { plugintest.Window(t, "{type: reservoir, size: 100}") }

func TestReservoirSamplesEvenly(t *testing.T) {
	r := &reservoir{size: 1000}
	for key := range uint64(20_000) {
		r.Add([]model.Entry{{Key: key}})
	}
	var quarters [4]int
	for _, key := range r.Keys {
		quarters[key/5000]++
	}
	for _, rows := range quarters {
		if rows < 200 || rows > 300 {
			t.Fatalf("the stream's quarters have %v rows in the sample, want about 250 each", quarters)
		}
	}
}
