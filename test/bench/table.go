package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// A table gathers a part's rows as Markdown.
type table struct {
	*testing.T
	// wanted is what the name of a row must contain for it to be measured.
	wanted string

	mu    sync.Mutex
	lines []string
}

func (t *table) columns(names ...string) {
	t.add(names)
	t.lines = append(t.lines, "|---|"+strings.Repeat("--:|", len(names)-1))
}

// row measures one row. If that fails, the others are still measured.
func (t *table) row(name string, measure func(*testing.T) []string) {
	if strings.Contains(name, t.wanted) {
		t.Run(name, func(row *testing.T) { t.add(append([]string{name}, measure(row)...)) })
	}
}

func (t *table) add(cells []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, "| "+strings.Join(cells, " | ")+" |")
}

func (t *table) String() string { return strings.Join(t.lines, "\n") + "\n" }

func duration(d time.Duration) string {
	if d.Abs() < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/(1<<20)) }

// ratio gives the cells of two times and how many times longer the first is.
func ratio(times []time.Duration) []string {
	return []string{duration(times[0]), duration(times[1]), fmt.Sprintf("%.2f", times[0].Seconds()/times[1].Seconds())}
}

// difference gives the cells of two times and how much longer the first is.
func difference(times []time.Duration) []string {
	return []string{duration(times[0]), duration(times[1]), duration(times[0] - times[1])}
}
