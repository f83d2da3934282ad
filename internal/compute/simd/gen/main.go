// Command gen writes the assembly of package simd. Each primitive is described
// once for AVX2 and AVX-512, and once for NEON, in the files of that name. Each
// description serves both precisions.
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/mmcloughlin/avo/build"
)

var neonPath = flag.String("neon", "", "write the NEON path, and no other, to this name plus .s and .go")

func main() {
	flag.Parse()
	if *neonPath == "" {
		writeAVX()
	} else if err := writeNEON(*neonPath); err != nil {
		log.Fatal(err)
	}
}

func writeAVX() {
	build.ConstraintExpr("amd64")
	for _, t := range []target{
		{isa: "AVX2", bytes: 32, size: 4, vectors: 3},
		{isa: "AVX2", bytes: 32, size: 8, vectors: 3},
		{isa: "AVX512", bytes: 64, size: 4, vectors: 4},
		{isa: "AVX512", bytes: 64, size: 8, vectors: 4},
	} {
		t.declareConstants()
		t.dots()
		t.expSum()
		t.exp2()
		t.tanh()
		t.power()
		t.accumulate()
		t.addScaled()
		t.addFour()
		t.addProducts()
		t.step()
		t.partner()
		if t.size == 4 {
			t.spin()
			t.toFixed()
			t.fixedDots()
		}
		if t.isa == "AVX2" && t.size == 4 {
			t.narrow()
		}
	}
	build.Generate()
}

// function starts the target's version of a primitive. T in the signature is its float type.
func (t target) function(name, signature string) {
	build.TEXT(fmt.Sprintf("%s%sF%d", name, t.isa, t.size*8), 0, strings.ReplaceAll(signature, "T", pick(t, "float32", "float64")))
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}
