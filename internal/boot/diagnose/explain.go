package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// explain says in one line what happened to a server that never answered, and then what to do about it.
func (a Advisor) explain(seen await.Observation, server capture.Server, search discover.Result) (what, advice string) {
	switch {
	case seen.Stdio:
		return "the server speaks MCP over stdio, not over HTTP", a.switchToHTTP(search)
	case seen.Exit != nil:
		return a.explainExit(seen, server, search)
	case seen.OnlyHTTP2():
		return "the server speaks only HTTP/2", "rampart probes over HTTP/1.1, as browsers do without TLS. " +
			"Enable HTTP/1.1 too, or scan it through the proxy in front of it."
	case len(seen.View.Listeners) == 0 && len(seen.Inspection.Unix) > 0:
		sockets := strings.Join(strutil.AtMost(4, seen.Inspection.Unix), ", ")
		what = "the server listens on no port, only on the Unix socket " + sockets
		return what, fmt.Sprintf("No web page or other machine can reach that. "+
			"To scan it, have it listen on a TCP port with %s, or scan the proxy in front of it.", a.settingNames())
	case seen.Stalled:
		return "the server keeps answering with the same error", a.answerError(seen, search)
	default:
		return a.explainTimeout(seen, strings.Join(server.Log.Tail, "\n"), search)
	}
}

func (a Advisor) answerError(seen await.Observation, search discover.Result) string {
	replies := seen.ErrorReplies()
	if advice := a.supplyVariable(replies, search); advice != "" {
		return advice
	}
	if strutil.HasAny(strings.ToLower(replies), "token", "authoriz", "header", "credential", "key") {
		return "If it wants a credential or a header, give one that it accepts with `token` or `headers`."
	}
	return fmt.Sprintf("Its answer or its log should name the cause. Give it what it needs with %s.", a.settingNames())
}

// supplyVariable is empty unless the server asks for a variable that it has not been given.
func (a Advisor) supplyVariable(output string, search discover.Result) string {
	variable := discover.MissingVariable(output)
	switch {
	case variable == "":
		return ""
	case search.HasTried(variable) || a.sets(variable):
		return fmt.Sprintf("It rejects the value of %s. Give it one that it accepts with `env`.", variable)
	case discover.NamesFile(variable):
		return fmt.Sprintf("It seems to need the file that %s names. "+
			"Copy one in with `files`, and give its path with `env`.", variable)
	default:
		return fmt.Sprintf("It seems to need %s. A dummy value is often enough: %s. "+
			"If it is the token that callers must send, use %s.",
			variable, a.example("env", variable+"=dummy"), a.example("env", variable+"="+placeholder.Token))
	}
}

func (a Advisor) explainExit(
	seen await.Observation, server capture.Server, search discover.Result,
) (what, advice string) {
	log := strings.Join(server.Log.Tail, "\n")
	what = fmt.Sprintf("the server exited with code %d before it answered as MCP", seen.Exit.Code)
	supply := a.supplyVariable(log, search)
	switch {
	case server.Kind == capture.AttachedContainer:
		what = fmt.Sprintf("the container %s is not running (exit code %d)", server.Name, seen.Exit.Code)
		return what, "Start it, and keep it running until the scan is over."
	case seen.Exit.AtLimit:
		return what, fmt.Sprintf("It hit rampart's limit of %d GiB of memory or %d processes. "+
			"Start it yourself, and scan it with `container`.", engine.MemoryLimit>>30, engine.ProcessLimit)
	case discover.RejectsArguments(search.First.Output):
		cause := inert.Quote(inert.Clip(secret.Scrub(discover.Cause(search.First.Output)), 200))
		return what, fmt.Sprintf("It rejects its arguments: %s. Correct them with %s.", cause, a.settingNames())
	case supply != "":
		return what, supply
	case strings.Contains(log, "exec format error"):
		return what, "Its program is for another architecture than the engine's, or is a script without a #! line."
	case seen.Exit.Code == 127 && a.Run != "":
		return what, "A command of `run` was not found. Install it earlier in `run`, or use an `image` that has it."
	case len(seen.Probed) == 0 && (seen.Exit.Code == 0 || mentionsStdio().MatchString(log)):
		what = fmt.Sprintf("the server exited with code %d without opening a port, "+
			"as a stdio server does when its input ends", seen.Exit.Code)
		return what, a.switchToHTTP(search) + "\nThe server must stay in the foreground."
	default:
		return what, fmt.Sprintf("Give it what it needs to start with %s.", a.settingNames())
	}
}

func (a Advisor) explainTimeout(seen await.Observation, log string, search discover.Result) (what, advice string) {
	what = fmt.Sprintf("the server did not answer as MCP within %s: %s", a.StartupTimeout, ListeningOn(seen.View))
	timeout := max(5*time.Minute, 2*a.StartupTimeout)
	longer := fmt.Sprintf("If it needs longer, use %s.", a.example("startup-timeout", timeout.String()))
	replies := seen.Replies()
	switch {
	case len(seen.View.Listeners) == 0 && mentionsStdio().MatchString(log):
		return what, "Its log mentions stdio. " + a.switchToHTTP(search)
	case len(seen.View.Listeners) == 0:
		return what, longer + "\nOr it is a stdio server. " + a.switchToHTTP(search)
	case len(seen.Probed) == 0:
		return what, fmt.Sprintf("Nothing listens on port %d. "+
			"Change `port`, or leave it out and rampart will find the port.", a.Port)
	case slices.ContainsFunc(replies, func(r capture.Reply) bool { return r.Failure == capture.TimedOut }):
		return what, "It accepts connections but never answers. Its log may say what it is waiting for. " + longer
	case slices.ContainsFunc(replies, await.IsError):
		return what, "It never became ready. " + longer
	default:
		return what, fmt.Sprintf("If the endpoint is elsewhere, name it: %s.", a.example("path", "/api/mcp"))
	}
}

// NeedsPort is the error for a shared network with no `port`.
func (a Advisor) NeedsPort(network string) error {
	return fmt.Errorf("%s is shared with other programs, which rampart must not probe. "+
		"Name the server's port, as in %s", network, a.example("port", "8000"))
}

var mentionsStdio = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bstdio\b|\bstdin\b|\bEOF\b`) })

// OutOfProcesses recognises how runtimes die at the process limit, which the engine does not report.
func OutOfProcesses(log *capture.Log) bool {
	tail := strings.Join(log.Tail, "\n")
	return strutil.HasAny(tail, "can't start new thread", "failed to create new OS thread",
		"unable to create native thread", "pthread_create", "can't fork", "Cannot fork")
}

// switchToHTTP never proposes what has just been tried.
func (a Advisor) switchToHTTP(search discover.Result) string {
	if a.Attached {
		return "Start it with its HTTP transport."
	}
	if untried := search.Untried; len(untried) > 0 {
		return fmt.Sprintf("%s may switch it to HTTP (from %s).", a.spell(untried), untried[0].Evidence)
	}
	const none = "If it has no HTTP transport, there is nothing for rampart to scan."
	given := fmt.Sprint(a.Args, a.Run, a.Env)
	if len(search.Tried) > 0 || strings.Contains(strings.ToLower(given), "transport") {
		return fmt.Sprintf("Switch it to HTTP with the %s that its source reads. %s", a.settingNames(), none)
	}
	byFlag, byVariable := a.example("args", "--transport http"), a.example("env", "MCP_TRANSPORT=http")
	if a.Run != "" {
		byFlag = "adding `--transport http` to `run`"
	}
	return fmt.Sprintf("Switch it to HTTP, by something like %s or %s. %s", byFlag, byVariable, none)
}

// spell says how this user would give the server a switch.
func (a Advisor) spell(choice discover.Settings) string {
	switch {
	case choice[0].Kind == discover.Env:
		return a.example("env", choice.String())
	case a.Run != "":
		return a.example("run", cmdline.ScriptWith(a.Run, choice))
	default:
		return inert.Quote(choice.String()) + " in `args`"
	}
}
