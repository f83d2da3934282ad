package solver

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

var tuned sync.Map

func tune(name string, def int) int {
	if v, ok := tuned.Load(name); ok {
		return v.(int)
	}
	if v, err := strconv.Atoi(os.Getenv(name)); err == nil {
		def = v
	}
	tuned.Store(name, def)
	return def
}

func trace(a ...any) {
	if tune("TRACE", 0) > 0 {
		fmt.Println(a...)
	}
}

var Rounds, Moved int
