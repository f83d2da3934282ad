package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The assembler is held to ARMv8.0, so it also refuses any newer instruction.
func TestWordsEncodeTheirComments(t *testing.T) {
	const binutils = "aarch64-linux-gnu-"
	if _, err := exec.LookPath(binutils + "as"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	code, _ := generateNEON()
	words := regexp.MustCompile(`WORD \$(\w+)(?: // )?(.*)`).FindAllStringSubmatch(string(code), -1)
	var source strings.Builder
	for _, word := range words {
		fmt.Fprintln(&source, word[2])
	}
	object := filepath.Join(t.TempDir(), "words")
	for _, args := range [][]string{{"as", "-march=armv8-a", "-o", object}, {"objcopy", "-O", "binary", object}} {
		command := exec.CommandContext(t.Context(), binutils+args[0], args[1:]...)
		command.Stdin = strings.NewReader(source.String())
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
	assembled, err := os.ReadFile(object)
	if err != nil || len(words) == 0 || len(assembled) != 4*len(words) {
		t.Fatalf("%d words gave %d bytes: %v", len(words), len(assembled), err)
	}
	for i, word := range words {
		if want := fmt.Sprintf("0x%08x", binary.LittleEndian.Uint32(assembled[4*i:])); word[1] != want {
			t.Errorf("%s is written as %s, want %s", word[2], word[1], want)
		}
	}
}
