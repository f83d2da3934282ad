package main

import (
	"bytes"
	"regexp"
	"testing"
)

func TestItPredictsTheCircle(t *testing.T) {
	var out bytes.Buffer
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`^row,prediction,.*\n0,1,.*\n1,1,.*\n2,0,.*\n$`).Match(out.Bytes()) {
		t.Errorf("want two points inside and one outside, got:\n%s", &out)
	}
}
