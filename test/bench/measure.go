package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// A task is something to time. It fails the test if it does not do its work.
type task interface {
	time(*testing.T) time.Duration
}

// medians runs the tasks in turn, after a round to warm up, and returns the median time of each.
func medians(t *testing.T, rounds int, tasks ...task) []time.Duration {
	times := make([][]time.Duration, len(tasks))
	for round := range rounds + 1 {
		for i, task := range tasks {
			if took := task.time(t); round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	var result []time.Duration
	for _, all := range times {
		slices.Sort(all)
		result = append(result, all[rounds/2])
	}
	return result
}

// A command is one whole process.
type command struct {
	dir  string
	args []string
	// failure is an exit code besides 0 of a run that did its work.
	failure int
	// prints is text that the output of such a run has.
	prints string
	// before, if set, makes a run independent of the last. It is not timed.
	before func()
}

// rampart is the static binary that a release has, run in dir. A failed gate is work done, and an incomplete audit is not.
func rampart(t *testing.T, dir string, args ...string) command {
	binary := *otherBinary
	if binary == "" {
		binary = dockerbed.Program(t, "./cmd/rampart")
	}
	return command{dir: dir, args: append([]string{binary}, args...), failure: 2}
}

// shell runs a script, whose arguments begin at $0.
func shell(dir, script string, args ...string) command {
	return command{dir: dir, args: append([]string{"sh", "-ec", script}, args...)}
}

func (c command) run(t *testing.T) (took time.Duration, stdout []byte) {
	if c.before != nil {
		c.before()
	}
	process := exec.CommandContext(t.Context(), c.args[0], c.args[1:]...)
	process.Dir = c.dir
	started := time.Now()
	stdout, err := process.Output()
	took = time.Since(started)
	if exit, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	} else if exit.ExitCode() != c.failure {
		t.Fatalf("%q: %v\n%s%s", c.args, err, stdout, exit.Stderr)
	}
	if !bytes.Contains(stdout, []byte(c.prints)) {
		t.Fatalf("%q did not print %q:\n%s", c.args, c.prints, stdout)
	}
	return took, stdout
}

func (c command) time(t *testing.T) time.Duration {
	took, _ := c.run(t)
	return took
}

// report runs rampart, and returns its report if that has a grade.
func (c command) report(t *testing.T) (time.Duration, *audit.Report) {
	c.args = slices.Concat(c.args, []string{"--json"})
	took, stdout := c.run(t)
	report, err := audit.ReadReport(bytes.NewReader(stdout))
	check(t, err)
	if report.Grade == nil {
		t.Fatalf("%q: no grade: %q", c.args, report.Incomplete)
	}
	return took, report
}

// peakMemory is in bytes. It takes GNU time, since a child's own rusage would start from this process's size.
func (c command) peakMemory(t *testing.T) float64 {
	file := filepath.Join(t.TempDir(), "peak")
	c.args = slices.Concat([]string{"time", "-q", "-f", "%M", "-o", file}, c.args)
	c.run(t)
	text, err := os.ReadFile(file)
	check(t, err)
	return number(t, string(text)) * 1024
}

// A step is the action's image, from `docker run` to its exit.
type step dockerbed.Step

func (s step) time(t *testing.T) time.Duration {
	started := time.Now()
	result := dockerbed.RunAction(t, dockerbed.Step(s))
	if result.Outputs["grade"] == "" {
		t.Fatal(result.Log)
	}
	return time.Since(started)
}

func number(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	check(t, err)
	return n
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
