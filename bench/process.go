package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// process is a worker with its embedded broker, and a link to it.
type process struct {
	*link
	command *exec.Cmd
}

// hinge returns the command that runs a worker with these settings. It builds hinge, unless -hinge names one.
func (b *bench) hinge(settings ...string) *exec.Cmd {
	if b.binary == "" {
		b.binary = b.build(".", "cmd/hinge")
	}
	args := []string{"run"}
	for _, s := range append(settings, "http.listen=127.0.0.1:0", "log.level=error") {
		args = append(args, "--set", s)
	}
	return exec.CommandContext(b.ctx, b.binary, args...)
}

// build makes a program of the checkout that has that folder, and returns its path.
func (b *bench) build(folder, program string) string {
	path := filepath.Join(must(os.MkdirTemp(b.scratch, "build")), filepath.Base(program))
	b.output(folder, "go", "build", "-o", path, "github.com/hinge/hinge/"+program)
	return path
}

// output runs a program in a folder, and returns what it prints.
func (b *bench) output(folder, program string, args ...string) string {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir, command.Stderr = folder, os.Stderr
	return strings.TrimSpace(string(must(command.Output())))
}

// startWorker runs a worker with its embedded broker.
func (b *bench) startWorker(settings ...string) *process {
	address := freeAddress()
	return b.start(b.hinge(append(settings, "nats.listen="+address, "nats.store="+b.newStore())...), address)
}

func (b *bench) startIdleWorker() *process {
	command, address := exec.CommandContext(b.ctx, must(os.Executable())), freeAddress()
	command.Dir, command.Env = b.newStore(), append(os.Environ(), idleVariable+"="+address)
	return b.start(command, address)
}

func (b *bench) newStore() string { return must(os.MkdirTemp(b.scratch, "store")) }

func (b *bench) start(command *exec.Cmd, address string) *process {
	command.Stderr = os.Stderr
	check(command.Start())
	conn := must(nats.Connect(address, nats.RetryOnFailedConnect(true), nats.ReconnectWait(50*time.Millisecond)))
	defer conn.Close()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if _, err := conn.Request("hinge.predict", nil, time.Second); err == nil || time.Since(began) > patience {
			check(err)
			return &process{b.dial(address), command}
		}
	}
}

func (p *process) stop() {
	p.conn.Close()
	check(p.command.Process.Signal(os.Interrupt))
	check(p.command.Wait())
}

// memory reads a figure such as VmRSS, in bytes.
func (p *process) memory(field string) float64 { return 1024 * p.figure("status", field) }

// written returns the bytes that the process has sent on their way to disk.
func (p *process) written() float64 { return p.figure("io", "write_bytes") }

// figure reads a file in /proc, and so needs Linux.
func (p *process) figure(file, field string) float64 {
	text := must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.command.Process.Pid, file)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(text)[1]), 64))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}
