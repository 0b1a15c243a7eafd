package action

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/sethvargo/go-githubactions"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/report"
)

// shortestMask spares values such as "1" or "true", whose masks would blot out the log and drop the outputs.
const shortestMask = 8

// mostAnnotations leaves rampart's own messages room among the ten errors and ten warnings that GitHub shows.
const mostAnnotations = 8

// A runner is the job's log and files. It makes inert all the text that it is given.
type runner struct {
	toolkit *githubactions.Action
	log     io.Writer
}

func newRunner(getenv func(string) string, stdout io.Writer) *runner {
	log := &sharedWriter{w: stdout}
	toolkit := githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(log))
	return &runner{toolkit: toolkit, log: log}
}

// sharedWriter keeps lines whole across goroutines, and hides write errors, on which the toolkit panics.
type sharedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.w.Write(p)
	return len(p), nil
}

func (r *runner) mask(secrets []string) {
	for _, value := range secrets {
		if len(value) >= shortestMask {
			r.toolkit.AddMask(value)
		}
	}
}

// Step says what is being waited for.
func (r *runner) Step(text string) { r.toolkit.Infof("%s", inert.Line(text)) }

// Log opens a collapsed group for the output of a build or a server.
func (r *runner) Log(title string) io.WriteCloser {
	r.toolkit.Group(inert.Line(title))
	// The bar sets a stranger's lines apart from rampart's own.
	return group{inert.NewLineWriter(func(line string) { r.toolkit.Infof("│ %s", line) }), r.toolkit}
}

type group struct {
	*inert.LineWriter
	toolkit *githubactions.Action
}

func (g group) Close() error {
	defer g.toolkit.EndGroup()
	return g.LineWriter.Close()
}

func (r *runner) titled(title string) *githubactions.Action {
	return r.toolkit.WithFieldsMap(map[string]string{"title": title})
}

func (r *runner) at(f audit.Finding) *githubactions.Action {
	fields := map[string]string{"title": fmt.Sprintf("%s (%s): %s", f.Rule, f.Severity, f.Title)}
	if at := f.Location; at.Path != "" {
		fields["file"], fields["line"] = inert.Line(at.Path), strconv.Itoa(at.Line)
	}
	return r.toolkit.WithFieldsMap(fields)
}

func (r *runner) warn(text string) { r.titled("rampart").Warningf("%s", inert.Line(text)) }

// fail annotates the step with the error's first line, and logs the rest.
func (r *runner) fail(err error) {
	first, rest, _ := strings.Cut(inert.Lines(err.Error()), "\n")
	r.titled("rampart could not finish").Errorf("%s", first)
	if rest != "" {
		r.toolkit.Infof("%s", rest)
	}
}

// show prints the report, and annotates what it found.
func (r *runner) show(result *audit.Report) {
	_ = report.Text(r.log, result, true) // the log never fails
	failing, others := report.Failing(result), report.Tolerated(result)
	for _, f := range failing[:min(len(failing), mostAnnotations)] {
		r.at(f).Errorf("%s", report.AlertText(result, f))
	}
	for _, f := range others[:min(len(others), mostAnnotations)] {
		r.at(f).Warningf("%s", report.AlertText(result, f))
	}
	if len(result.Gate.Failures) > 0 && len(failing) == 0 {
		r.titled("rampart").Errorf("%s", inert.Line(report.GateText(result)))
	}
	if len(result.Incomplete) > 0 {
		titled := r.titled("rampart: the audit is incomplete")
		annotate := titled.Errorf
		if result.Passed {
			annotate = titled.Warningf
		}
		annotate("%s", inert.Lines(strings.Join(result.Incomplete, "\n")))
		r.Step("An incomplete audit has no SARIF, so the alerts in code scanning stay as they were")
	}
}

// setOutputs takes single lines only, which cannot end the toolkit's fixed delimiter.
func (r *runner) setOutputs(outputs []stepOutput) {
	if r.canAppend("GITHUB_OUTPUT") {
		for _, o := range outputs {
			r.toolkit.SetOutput(o.name, inert.Line(o.value))
		}
	}
}

func (r *runner) addSummary(markdown string) {
	if r.canAppend("GITHUB_STEP_SUMMARY") {
		r.toolkit.AddStepSummary(markdown)
	}
}

// canAppend tries one of the runner's files, since the toolkit panics when it cannot.
func (r *runner) canAppend(variable string) bool {
	name := r.toolkit.Getenv(variable)
	if name == "" {
		return false
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		r.warn(fmt.Sprintf("%s cannot be written: %v", variable, err))
		return false
	}
	return file.Close() == nil
}
