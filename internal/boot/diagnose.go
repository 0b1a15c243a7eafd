package boot

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

// diagnose explains a server that never answered as MCP: what happened, the evidence, and what to type next.
func (s *scanner) diagnose(seen observation, server capture.Server, hints []string) error {
	if server.Log == nil {
		server.Log = new(capture.Log)
	}
	what, advice := s.explain(seen, server)
	command := inert.CommandLine(s.redactor.Lines(server.Command))
	if len(hints) > 0 && seen.exit != nil {
		advice = strings.Join(hints, "\n")
	}
	return fmt.Errorf("%s\nCommand: %s%s%s\n%s", what, command, answers(seen.capture), quoted("The end of its log:", server.Log), advice)
}

func (s *scanner) explain(seen observation, server capture.Server) (what, advice string) {
	log := strings.Join(server.Log.Tail, "\n")
	if seen.stdio {
		return "the server speaks MCP over stdio, not over HTTP", s.switchToHTTP()
	}
	if seen.exit == nil {
		return s.explainTimeout(seen, log)
	}

	what = fmt.Sprintf("the server exited with code %d before it answered as MCP", seen.exit.Code)
	variable := missingVariable(server.Log.Tail)
	switch {
	case server.Kind == capture.AttachedContainer:
		return fmt.Sprintf("the container %s is not running (exit code %d)", server.Name, seen.exit.Code), "Start it, and keep it running until the scan is over."
	case seen.exit.AtLimit:
		return what, fmt.Sprintf("It met rampart's limit of %d GiB of memory or %d processes. Start it yourself, and scan it with `container`.", engine.MemoryLimit>>30, engine.ProcessLimit)
	case variable != "":
		return what, fmt.Sprintf("It seems to need %s. A dummy value is often enough: %s. If it is the token that callers must send, use %s.",
			variable, s.example("env", variable+"=dummy"), s.example("env", variable+"="+TokenMark))
	case strings.Contains(log, "exec format error"):
		return what, "Its program is for another architecture than the engine's, or is a script without a #! line."
	case seen.exit.Code == 127 && s.target.Run != "":
		return what, "A command of `run` was not found. Install it earlier in `run`, or use an `image` that has it."
	case len(seen.probed) == 0 && (seen.exit.Code == 0 || mentionsStdio().MatchString(log)):
		return fmt.Sprintf("the server exited with code %d without opening a port, as a stdio server does when its input ends", seen.exit.Code),
			s.switchToHTTP() + "\nThe server must stay in the foreground."
	default:
		return what, fmt.Sprintf("Give it what it needs to start with %s.", s.settingNames())
	}
}

func (s *scanner) explainTimeout(seen observation, log string) (what, advice string) {
	what = fmt.Sprintf("the server did not answer as MCP within %s: %s", s.target.StartupTimeout, listeningOn(seen.view))
	longer := fmt.Sprintf("If it needs longer, use %s.", s.example("startup-timeout", max(5*time.Minute, 2*s.target.StartupTimeout).String()))
	switch {
	case len(seen.view.Listeners) == 0 && mentionsStdio().MatchString(log):
		return what, "Its log speaks of stdio. " + s.switchToHTTP()
	case len(seen.view.Listeners) == 0:
		return what, longer + "\nOr it is a stdio server. " + s.switchToHTTP()
	case len(seen.probed) == 0:
		return what, fmt.Sprintf("Nothing listens on port %d. Change `port`, or leave it out to have it found.", s.target.Port)
	case seen.capture.Answered() || len(unready(seen.capture)) > 0:
		return what, "It never became ready. " + longer
	case slices.ContainsFunc(seen.capture.Misses, func(m capture.Miss) bool { return m.Exchange.Reply.Failure == capture.TimedOut }):
		return what, "It takes connections and leaves them waiting. Its log may say what for. " + longer
	default:
		return what, fmt.Sprintf("If the endpoint is elsewhere, name it: %s.", s.example("path", "/api/mcp"))
	}
}

func (s *scanner) switchToHTTP() string {
	byEnv := s.example("env", "MCP_TRANSPORT=http")
	switch {
	case s.target.Container != "":
		return "Start it with its HTTP transport."
	case s.target.Run != "":
		return fmt.Sprintf("Switch it to HTTP with the arguments or the variable that its README names: add something like `--transport http` to `run`, or use %s.", byEnv)
	default:
		return fmt.Sprintf("Switch it to HTTP with the `args` or `env` that its README names, such as %s or %s.", s.example("args", "--transport http"), byEnv)
	}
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
		return fmt.Sprintf("%s (%s)", r.Summary(), capture.Clip(r.Detail, 120))
	case r.Status/100 == 3 && location != "":
		return fmt.Sprintf("%s to %s", r.Summary(), capture.Clip(location, 120))
	case r.Status/100 == 2 && r.Header.MediaType() != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), capture.Clip(r.Header.MediaType(), 40))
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

var (
	mentionsStdio = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bstdio\b|\bstdin\b|\bEOF\b`) })
	complains     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)required|missing|not (set|defined|provided|found|configured)|must (be )?(set|provide)|unset|undefined|please set|KeyError`)
	})
	variableName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b|\b(PORT|HOST|TOKEN)\b`)
	})
)

// missingVariable names the variable that a log last complains of, if any.
func missingVariable(log []string) string {
	for _, line := range slices.Backward(log) {
		if !complains().MatchString(line) {
			continue
		}
		for _, name := range variableName().FindAllString(line, -1) {
			// Node spells its error codes as variables are spelled.
			if !strings.HasPrefix(name, "ERR_") && !strings.HasSuffix(name, "_NOT_FOUND") {
				return name
			}
		}
	}
	return ""
}

// outOfProcesses recognises how runtimes die at the process limit, which the engine does not report.
func outOfProcesses(log *capture.Log) bool {
	tail := strings.Join(log.Tail, "\n")
	return mentionsAny(tail, "can't start new thread", "failed to create new OS thread", "unable to create native thread", "pthread_create", "can't fork", "Cannot fork")
}

func mentionsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (s *scanner) startFailure(cause error, command, hints []string) error {
	switch {
	case len(hints) > 0:
	case s.target.Run != "" && strings.Contains(cause.Error(), runShell[0]):
		hints = []string{"`run` needs an image with a shell. For this one, use `args` and `files`."}
	default:
		hints = []string{fmt.Sprintf("Its command is %s. `args` replaces the image's CMD and keeps its ENTRYPOINT.", inert.Quote(strings.Join(s.redactor.Lines(command), " ")))}
	}
	return errors.Join(fmt.Errorf("the server could not be started: %w", cause), errors.New(strings.Join(hints, "\n")))
}
