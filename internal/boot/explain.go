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
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
)

// explain says in one line what happened to a server that never answered, and then what to do about it.
func (s *scanner) explain(seen observation, server capture.Server, search discover.Result) (what, advice string) {
	log := strings.Join(server.Log.Tail, "\n")
	switch {
	case seen.stdio:
		return "the server speaks MCP over stdio, not over HTTP", s.switchToHTTP(search)
	case seen.exit != nil:
		return s.explainExit(seen, server, search)
	case seen.onlyHTTP2():
		return "the server speaks only HTTP/2", "rampart probes over HTTP/1.1, as browsers do without TLS. Enable HTTP/1.1 too, " +
			"or scan it through the proxy in front of it."
	case len(seen.view.Listeners) == 0 && len(seen.inspection.Unix) > 0:
		what = "the server listens on no port, only on the Unix socket " + strings.Join(atMost(4, seen.inspection.Unix), ", ")
		return what, fmt.Sprintf("No web page or other machine can reach that. To scan it, have it listen on a TCP port with %s, "+
			"or scan the proxy in front of it.", s.settingNames())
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
		return fmt.Sprintf("It rejects the value of %s. Give it one that it accepts with `env`.", variable)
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
		return what, fmt.Sprintf("It hit rampart's limit of %d GiB of memory or %d processes. Start it yourself, and scan it with `container`.",
			engine.MemoryLimit>>30, engine.ProcessLimit)
	case discover.RejectsArguments(search.First.Output):
		cause := secret.Scrub(discover.Cause(search.First.Output))
		return what, fmt.Sprintf("It rejects its arguments: %s. Correct them with %s.", inert.Quote(inert.Clip(cause, 200)), s.settingNames())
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
		return what, "Its log mentions stdio. " + s.switchToHTTP(search)
	case len(seen.view.Listeners) == 0:
		return what, longer + "\nOr it is a stdio server. " + s.switchToHTTP(search)
	case len(seen.probed) == 0:
		return what, fmt.Sprintf("Nothing listens on port %d. Change `port`, or leave it out and rampart will find the port.", s.target.Port)
	case slices.ContainsFunc(replies, func(r capture.Reply) bool { return r.Failure == capture.TimedOut }):
		return what, "It accepts connections but never answers. Its log may say what it is waiting for. " + longer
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
		return fmt.Sprintf("%[2]s may switch it to HTTP (from %[1]s).", untried[0].Evidence, s.example("env", untried.String()))
	case len(untried) > 0 && s.target.Run != "":
		return fmt.Sprintf("%[2]s may switch it to HTTP (from %[1]s).", untried[0].Evidence, s.example("run", scriptWith(s.target.Run, untried)))
	case len(untried) > 0:
		return fmt.Sprintf("%[2]s in `args` may switch it to HTTP (from %[1]s).", untried[0].Evidence, inert.Quote(untried.String()))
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
	return fmt.Errorf("%s is shared with other programs, which rampart must not probe. Name the server's port, as in %s", network, s.example("port", "8000"))
}

// example spells an option as this user types it.
func (s *scanner) example(name, value string) string {
	if s.InAction {
		return fmt.Sprintf("`%s: %s`", name, value)
	}
	return fmt.Sprintf("`--%s %s`", name, inert.Shell(value))
}

var mentionsStdio = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bstdio\b|\bstdin\b|\bEOF\b`) })

// outOfProcesses recognises how runtimes die at the process limit, which the engine does not report.
func outOfProcesses(log *capture.Log) bool {
	tail := strings.Join(log.Tail, "\n")
	return mentionsAny(tail, "can't start new thread", "failed to create new OS thread", "unable to create native thread", "pthread_create", "can't fork", "Cannot fork")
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
