// Package diagnose explains why a server could not be scanned: what happened, the evidence, and what to type next.
package diagnose

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// An Advisor fits its advice to what the user has set.
type Advisor struct {
	InAction bool
	// Attached is set for a container that rampart did not start.
	Attached bool
	// These are the options of the same names. Env holds NAME=value.
	Context, Run   string
	Args, Env      []string
	Port           uint16
	StartupTimeout time.Duration
	Redactor       secret.Redactor
}

// NoAnswer explains a server that never answered as MCP. Any hints replace the advice for one that exited.
func (a Advisor) NoAnswer(seen await.Observation, server capture.Server, hints []string, search discover.Result) error {
	if server.Log == nil {
		server.Log = new(capture.Log)
	}
	what, advice := a.explain(seen, server, search)
	switch {
	case len(hints) > 0 && seen.Exit != nil:
		advice = strings.Join(hints, "\n")
	case len(search.Best.Settings) > 0:
		advice = a.bestLead(search)
	}
	command := inert.CommandLine(a.Redactor.Lines(server.Command))
	evidence := answers(seen.Capture) + Quoted("The end of its log:", server.Log.Tail) + listAttempts(search)
	return fmt.Errorf("%s\nCommand: %s%s\n%s", what, command, evidence, advice)
}

func listAttempts(search discover.Result) string {
	var lines []string
	for _, attempt := range search.Tried {
		lines = append(lines, attempt.Settings.String()+": "+attempt.Summary)
	}
	text := Quoted("Also tried, with no network:", strutil.AtMost(20, lines))
	if search.TimedOut {
		text += "\nThe search for settings ran out of time."
	}
	return text
}

// bestLead goes on from the attempt that got furthest, whose advice replaces that for the first start.
func (a Advisor) bestLead(search discover.Result) string {
	best := search.Best
	lead := fmt.Sprintf("The closest was %s, where %s.", inert.Quote(best.Settings.String()), best.Summary)
	if best.Status == discover.Stdio {
		return lead + "\n" + a.switchToHTTP(search)
	}
	log := serverlog.NewWatcher(a.Redactor)
	_, _ = io.WriteString(log, strutil.LastLines(12, best.Output)) // A watcher takes everything.
	return lead + Quoted("The end of that log:", log.Log().Tail) +
		"\nSet those, and whatever else it needs, with " + a.settingNames() + ". " +
		"If it needs a database, start one and set `network` to its Docker network. " +
		"If it logs in to an online service before it listens, give it real credentials."
}

// ListeningOn says where a server listens.
func ListeningOn(view sockets.View) string {
	if len(view.Listeners) == 0 {
		return "it listens on no port"
	}
	return "it listens on " + strings.Join(strutil.AtMost(8, strutil.Of(view.Listeners)), ", ")
}

// Quoted sets a program's lines apart from rampart's own words, on new lines.
func Quoted(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + "\n  | " + strings.Join(lines, "\n  | ")
}

func (a Advisor) sets(variable string) bool {
	return slices.ContainsFunc(a.Env, func(line string) bool { return strings.HasPrefix(line, variable+"=") })
}

func (a Advisor) settingNames() string {
	if a.Run != "" {
		return "`run` or `env`"
	}
	return "`args`, `env` or `files`"
}

// example spells an option as this user types it.
func (a Advisor) example(name, value string) string {
	if a.InAction {
		return fmt.Sprintf("`%s: %s`", name, value)
	}
	return fmt.Sprintf("`--%s %s`", name, inert.Shell(value))
}
