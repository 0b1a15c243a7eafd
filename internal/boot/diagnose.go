package boot

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
)

// diagnose explains a server that never answered as MCP: what happened, the evidence, and what to type next.
func (s *scanner) diagnose(seen observation, server capture.Server, hints []string) error {
	return s.diagnosis(seen, server, hints, discover.Result{})
}

// diagnoseStarted adds what a search tried. Where there was none, the repository may still give a lead.
func (s *scanner) diagnoseStarted(started *startup, server capture.Server, hints []string) error {
	if started.search == nil {
		started.search = new(discover.Search(s.query(started.outcome(), engine.Image{}), nil))
	}
	return s.diagnosis(started.seen, server, hints, *started.search)
}

func (s *scanner) diagnosis(seen observation, server capture.Server, hints []string, search discover.Result) error {
	if server.Log == nil {
		server.Log = new(capture.Log)
	}
	what, advice := s.explain(seen, server, search)
	switch {
	case len(hints) > 0 && seen.exit != nil:
		advice = strings.Join(hints, "\n")
	case len(search.Best.Settings) > 0:
		advice = s.bestLead(search)
	}
	command := inert.CommandLine(s.redactor.Lines(server.Command))
	evidence := answers(seen.capture) + quoted("The end of its log:", server.Log) + listAttempts(search.Tried)
	return fmt.Errorf("%s\nCommand: %s%s\n%s", what, command, evidence, advice)
}

func listAttempts(tried []discover.Attempt) string {
	var lines []string
	for _, attempt := range tried {
		lines = append(lines, attempt.Settings.String()+": "+attempt.Summary)
	}
	return quoted("Also tried, with no network:", &capture.Log{Tail: atMost(20, lines)})
}

// bestLead goes on from the attempt that got furthest, whose advice replaces that for the first start.
func (s *scanner) bestLead(search discover.Result) string {
	best := search.Best
	lead := fmt.Sprintf("It got furthest with %s: then %s.", inert.Quote(best.Settings.String()), best.Summary)
	if best.Status == discover.Stdio {
		return lead + "\n" + s.switchToHTTP(search)
	}
	log := capture.NewLogWatcher(s.redactor)
	_, _ = io.WriteString(log, lastLines(12, best.Output)) // A watcher takes everything.
	return fmt.Sprintf("%s%s\nGive it those settings, and what else it needs, with %s. If that is a database or another service, "+
		"start it first and name its `network`.", lead, quoted("The end of that log:", log.Log()), s.settingNames())
}

func (s *scanner) explain(seen observation, server capture.Server, search discover.Result) (what, advice string) {
	log := strings.Join(server.Log.Tail, "\n")
	switch {
	case seen.stdio:
		return "the server speaks MCP over stdio, not over HTTP", s.switchToHTTP(search)
	case seen.exit != nil:
		return s.explainExit(seen, server, search)
	case seen.onlyHTTP2():
		return "the server speaks only HTTP/2", "rampart probes over HTTP/1.1, as browsers do without TLS. Let the server take that too, " +
			"or scan it through the proxy that stands before it."
	case len(seen.view.Listeners) == 0 && len(seen.inspection.Unix) > 0:
		what = "the server listens on no port, only on the Unix socket " + strings.Join(atMost(4, seen.inspection.Unix), ", ")
		return what, fmt.Sprintf("No page or neighbour can reach that. To scan it, have it listen on a TCP port with %s, "+
			"or scan the proxy that stands before it.", s.settingNames())
	case seen.stalled:
		return "the server keeps answering with the same error", s.answerError(seen, search)
	default:
		return s.explainTimeout(seen, log, search)
	}
}

func (s *scanner) answerError(seen observation, search discover.Result) string {
	replies := seen.errorReplies()
	if advice := s.supplyVariable(replies, search); advice != "" {
		return advice
	}
	if mentionsAny(strings.ToLower(replies), "token", "authoriz", "header", "credential", "key") {
		return "If it wants a credential or a header, give one that it accepts with `token` or `headers`."
	}
	return fmt.Sprintf("Its answer or its log should name the cause. Give it what it needs with %s.", s.settingNames())
}

// supplyVariable is empty unless the server asks for a variable that it has not been given.
func (s *scanner) supplyVariable(output string, search discover.Result) string {
	variable := discover.MissingVariable(output)
	switch {
	case variable == "":
		return ""
	case search.HasTried(variable) || slices.ContainsFunc(s.target.Env, func(v Variable) bool { return v.Name == variable }):
		return fmt.Sprintf("It does not take the value of %s. Give it one that it accepts with `env`.", variable)
	case discover.NamesFile(variable):
		return fmt.Sprintf("It seems to need the file that %s names. Copy one in with `files`, and give its path with `env`.", variable)
	default:
		return fmt.Sprintf("It seems to need %s. A dummy value is often enough: %s. If it is the token that callers must send, use %s.",
			variable, s.example("env", variable+"=dummy"), s.example("env", variable+"="+placeholder.Token))
	}
}

func (s *scanner) explainExit(seen observation, server capture.Server, search discover.Result) (what, advice string) {
	log := strings.Join(server.Log.Tail, "\n")
	what = fmt.Sprintf("the server exited with code %d before it answered as MCP", seen.exit.Code)
	supply := s.supplyVariable(log, search)
	switch {
	case server.Kind == capture.AttachedContainer:
		what = fmt.Sprintf("the container %s is not running (exit code %d)", server.Name, seen.exit.Code)
		return what, "Start it, and keep it running until the scan is over."
	case seen.exit.AtLimit:
		return what, fmt.Sprintf("It met rampart's limit of %d GiB of memory or %d processes. Start it yourself, and scan it with `container`.",
			engine.MemoryLimit>>30, engine.ProcessLimit)
	case supply != "":
		return what, supply
	case strings.Contains(log, "exec format error"):
		return what, "Its program is for another architecture than the engine's, or is a script without a #! line."
	case seen.exit.Code == 127 && s.target.Run != "":
		return what, "A command of `run` was not found. Install it earlier in `run`, or use an `image` that has it."
	case len(seen.probed) == 0 && (seen.exit.Code == 0 || mentionsStdio().MatchString(log)):
		return fmt.Sprintf("the server exited with code %d without opening a port, as a stdio server does when its input ends", seen.exit.Code),
			s.switchToHTTP(search) + "\nThe server must stay in the foreground."
	default:
		return what, fmt.Sprintf("Give it what it needs to start with %s.", s.settingNames())
	}
}

func (s *scanner) explainTimeout(seen observation, log string, search discover.Result) (what, advice string) {
	what = fmt.Sprintf("the server did not answer as MCP within %s: %s", s.target.StartupTimeout, listeningOn(seen.view))
	longer := fmt.Sprintf("If it needs longer, use %s.", s.example("startup-timeout", max(5*time.Minute, 2*s.target.StartupTimeout).String()))
	replies := firstReplies(seen.capture)
	switch {
	case len(seen.view.Listeners) == 0 && mentionsStdio().MatchString(log):
		return what, "Its log speaks of stdio. " + s.switchToHTTP(search)
	case len(seen.view.Listeners) == 0:
		return what, longer + "\nOr it is a stdio server. " + s.switchToHTTP(search)
	case len(seen.probed) == 0:
		return what, fmt.Sprintf("Nothing listens on port %d. Change `port`, or leave it out to have it found.", s.target.Port)
	case slices.ContainsFunc(replies, func(r capture.Reply) bool { return r.Failure == capture.TimedOut }):
		return what, "It takes connections and leaves them waiting. Its log may say what for. " + longer
	case slices.ContainsFunc(replies, isError):
		return what, "It never became ready. " + longer
	default:
		return what, fmt.Sprintf("If the endpoint is elsewhere, name it: %s.", s.example("path", "/api/mcp"))
	}
}

// switchToHTTP never proposes what has just been tried.
func (s *scanner) switchToHTTP(search discover.Result) string {
	untried := search.Untried
	switch {
	case s.target.Container != "":
		return "Start it with its HTTP transport."
	case len(untried) > 0 && untried[0].Kind == discover.Env:
		return fmt.Sprintf("Going by %s, %s may switch it to HTTP.", untried[0].Evidence, s.example("env", untried.String()))
	case len(untried) > 0 && s.target.Run != "":
		return fmt.Sprintf("Going by %s, %s may switch it to HTTP.", untried[0].Evidence, s.example("run", scriptWith(s.target.Run, untried)))
	case len(untried) > 0:
		return fmt.Sprintf("Going by %s, %s in `args` may switch it to HTTP.", untried[0].Evidence, inert.Quote(untried.String()))
	}
	const none = "If it has no HTTP transport, there is nothing for rampart to scan."
	given := fmt.Sprint(s.target.Args, s.target.Run, s.target.Env)
	if len(search.Tried) > 0 || strings.Contains(strings.ToLower(given), "transport") {
		return fmt.Sprintf("Switch it to HTTP with the %s that its source reads. %s", s.settingNames(), none)
	}
	byFlag := s.example("args", "--transport http")
	if s.target.Run != "" {
		byFlag = "adding `--transport http` to `run`"
	}
	return fmt.Sprintf("Switch it to HTTP, by something like %s or %s. %s", byFlag, s.example("env", "MCP_TRANSPORT=http"), none)
}

func (s *scanner) settingNames() string {
	if s.target.Run != "" {
		return "`run` or `env`"
	}
	return "`args`, `env` or `files`"
}

func (s *scanner) needsPort(network string) error {
	return fmt.Errorf("%s is shared with other programs, which are not rampart's to probe. Name the server's port, as in %s", network, s.example("port", "8000"))
}

// example spells an option as this user types it.
func (s *scanner) example(name, value string) string {
	if s.InAction {
		return fmt.Sprintf("`%s: %s`", name, value)
	}
	return fmt.Sprintf("`--%s %s`", name, inert.Shell(value))
}

func listeningOn(view sockets.View) string {
	if len(view.Listeners) == 0 {
		return "it listens on no port"
	}
	return "it listens on " + strings.Join(atMost(8, texts(view.Listeners)), ", ")
}

// answers lists what each address said, with the routes that said the same on one line.
func answers(c *capture.Capture) string {
	if c == nil {
		return ""
	}
	// A port that spoke one scheme has nothing to say in the other.
	misses := slices.DeleteFunc(slices.Clone(c.Misses), func(m capture.Miss) bool {
		return m.Exchange.Reply.Status == 0 && slices.ContainsFunc(c.Misses, func(other capture.Miss) bool {
			return other.Address == m.Address && other.Scheme != m.Scheme && other.Exchange.Reply.Status != 0
		})
	})
	for _, endpoint := range c.Endpoints {
		misses = append(misses, capture.Miss{Place: endpoint.Place, Exchange: endpoint.Control()})
	}
	var said []string
	routes := map[string][]string{}
	for _, m := range misses {
		answer := m.Address + ": " + describe(m.Exchange.Reply)
		route, _, _ := strings.Cut(m.Exchange.Request.Target, "?")
		if routes[answer] == nil {
			said = append(said, answer)
		}
		if !slices.Contains(routes[answer], route) {
			routes[answer] = append(routes[answer], route)
		}
	}
	for i, answer := range said {
		said[i] = answer + " at " + strings.Join(routes[answer], ", ")
	}
	return quoted("What came back:", &capture.Log{Tail: atMost(12, said)})
}

func describe(r capture.Reply) string {
	switch location := r.Header.Get("Location"); {
	case r.Status == 0 && r.Detail != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Detail, 120))
	case r.Status/100 == 3 && location != "":
		return fmt.Sprintf("%s to %s", r.Summary(), inert.Clip(location, 120))
	case r.Status/100 == 2 && r.Header.MediaType() != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Header.MediaType(), 40))
	case isError(r) && strings.TrimSpace(r.Body) != "" && r.Header.MediaType() != "text/html":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(strings.Join(strings.Fields(r.Body), " "), 300))
	default:
		return r.Summary()
	}
}

func atMost(limit int, items []string) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

// quoted sets a log's tail apart from rampart's own words, on new lines.
func quoted(heading string, log *capture.Log) string {
	if len(log.Tail) == 0 {
		return ""
	}
	return "\n" + heading + "\n  | " + strings.Join(log.Tail, "\n  | ")
}

var mentionsStdio = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bstdio\b|\bstdin\b|\bEOF\b`) })

// outOfProcesses recognises how runtimes die at the process limit, which the engine does not report.
func outOfProcesses(log *capture.Log) bool {
	tail := strings.Join(log.Tail, "\n")
	return mentionsAny(tail, "can't start new thread", "failed to create new OS thread", "unable to create native thread", "pthread_create", "can't fork", "Cannot fork")
}

func mentionsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var errNotStarted = errors.New("the server could not be started")

func (s *scanner) startFailure(cause error, command, hints []string) error {
	switch {
	case len(hints) > 0:
	case s.target.Run != "" && strings.Contains(cause.Error(), runShell[0]):
		hints = []string{"`run` needs an image with a shell. For this one, use `args` and `files`."}
	default:
		hints = []string{fmt.Sprintf("Its command is %s. `args` that do not begin with a flag replace the image's CMD.", inert.Quote(strings.Join(s.redactor.Lines(command), " ")))}
	}
	return fmt.Errorf("%w: %w\n%s", errNotStarted, cause, strings.Join(hints, "\n"))
}
