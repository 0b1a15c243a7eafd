package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// A command is one whole process to time.
type command struct {
	dir  string
	args []string
	// codes are the exit codes of a run that did its work.
	codes []int
}

// rampart is the static binary that a release has, run in dir. A failed gate is work done.
func rampart(b *testing.B, dir string, args ...string) command {
	return command{dir, append([]string{dockerbed.Program(b, "./cmd/rampart")}, args...), []int{0, 2}}
}

func (c command) run(b *testing.B, wrapper ...string) (took time.Duration, stdout []byte) {
	args := append(wrapper, c.args...) //nolint:gocritic // wrapper is the caller's to give away.
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	cmd.Dir = c.dir
	started := time.Now()
	stdout, err := cmd.Output()
	took = time.Since(started)
	var exit *exec.ExitError
	if errors.As(err, &exit) && !slices.Contains(c.codes, exit.ExitCode()) {
		b.Fatalf("%q: %v\n%s%s", c.args, err, stdout, exit.Stderr)
	} else if exit == nil && err != nil {
		b.Fatal(err)
	}
	return took, stdout
}

// megabytes is the peak resident memory. A child's own rusage would start from this process's size.
func (c command) megabytes(b *testing.B) float64 {
	file := filepath.Join(b.TempDir(), "peak")
	c.run(b, "time", "-q", "-f", "%M", "-o", file)
	text, _ := os.ReadFile(file)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kilobytes / 1024
}

// medians runs the commands in turn, after a round to warm up, and returns the median of each in milliseconds.
func medians(b *testing.B, rounds int, commands ...command) []float64 {
	times := make([][]float64, len(commands))
	for round := range rounds + 1 {
		for i, c := range commands {
			if took, _ := c.run(b); round > 0 {
				times[i] = append(times[i], took.Seconds()*1000)
			}
		}
	}
	result := make([]float64, len(commands))
	for i := range times {
		slices.Sort(times[i])
		result[i] = times[i][rounds/2]
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(result[0], "ms")
	if len(result) > 1 {
		b.ReportMetric(result[1], "peer-ms")
	}
	return result
}
