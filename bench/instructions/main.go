// Command instructions prints how many instructions ExpSum and Dots execute for each
// float32 value that they compute, on the AVX2 and NEON paths. It runs on any Linux
// machine with qemu-user, whose trace of single steps it counts.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var traced = flag.Int("traced", 0, "call each primitive once with so many features, and print the number of values")

type machine struct{ path, arch, emulator string }

var machines = []machine{{"avx2", "amd64", "qemu-x86_64"}, {"neon", "arm64", "qemu-aarch64"}}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *traced > 0 {
		fmt.Println(callPrimitives(*traced))
	} else if err := printTable(); err != nil {
		log.Fatal(err)
	}
}

func printTable() error {
	folder, err := os.MkdirTemp("", "instructions")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	for _, m := range machines {
		if err := m.build(folder); err != nil {
			return err
		}
	}
	fmt.Println("| Features | ExpSum, avx2 | ExpSum, neon | Dots, avx2 | Dots, neon |\n|---|---|---|---|---|")
	for _, features := range []int{8, 32, 128} {
		var expSum, dots [2]float64
		for i, m := range machines {
			if expSum[i], dots[i], err = m.count(folder, features); err != nil {
				return fmt.Errorf("%s: %w", m.emulator, err)
			}
		}
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f |\n", features, expSum[0], expSum[1], dots[0], dots[1])
	}
	return nil
}

func (m machine) build(folder string) error {
	build := exec.Command("go", "build", "-o", filepath.Join(folder, m.arch), "github.com/hinge/hinge/bench/instructions")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+m.arch), os.Stderr
	return build.Run()
}

// count returns the instructions for each value.
func (m machine) count(folder string, features int) (expSum, dots float64, err error) {
	trace := filepath.Join(folder, "trace")
	run := exec.Command(m.emulator, "-cpu", "max", "-d", "exec,nochain", "-D", trace, filepath.Join(folder, m.arch), "-traced", fmt.Sprint(features))
	// QEMU 8.1 renamed the setting. A preempting signal would make it log an instruction twice.
	run.Env = append(os.Environ(), "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1", "GODEBUG=asyncpreemptoff=1", "HINGE_SIMD="+m.path)
	run.Stderr = os.Stderr
	out, err := run.Output()
	if err != nil {
		return 0, 0, err
	}
	var values float64
	if _, err := fmt.Sscan(string(out), &values); err != nil {
		return 0, 0, err
	}
	file, err := os.Open(trace)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	lines, isa := bufio.NewScanner(file), strings.ToUpper(m.path)
	for lines.Scan() { // each ends with the name of its function
		if strings.Contains(lines.Text(), "simd.expSum"+isa) {
			expSum++
		} else if strings.Contains(lines.Text(), "simd.dots"+isa) {
			dots++
		}
	}
	if expSum == 0 || dots == 0 {
		return 0, 0, errors.New("the trace does not name the path's functions; emulating AVX2 needs QEMU 7.2 or later")
	}
	return expSum / values, dots / values, lines.Err()
}
