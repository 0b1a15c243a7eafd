package protocol

import (
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/strutil"
)

const sourceFile = `\.(?:[cm]?[jt]s|py|go|rs|rb|java|kt|cs|php|exs?)`

// A tracePattern matches only where one of its hints occurs. Most errors have none, and so compile nothing.
type tracePattern struct {
	hints  []string
	regexp func() *regexp.Regexp
}

func newTracePattern(pattern string, hints ...string) tracePattern {
	return tracePattern{hints, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// tracePatterns has the more telling ones first.
var tracePatterns = []tracePattern{
	newTracePattern(`\bat (?:async |new )?[\w$.<>\[\] ]{0,80}\(?(?:file://|node:|/|[A-Z]:\\)[^\s()<]+:\d+:\d+\)?`, "at "),
	newTracePattern(`Traceback \(most recent call last\)`, "Traceback"),
	newTracePattern(`File "[^"]+", line \d+`, `File "`),
	newTracePattern(`goroutine \d+ \[\w+`, "goroutine"),
	newTracePattern(`\bat [\w$.]+\([\w$]+`+sourceFile+`:\d+\)`, "at "),
	newTracePattern(`[\w./\\-]+`+sourceFile+`:(?:line )?\d+\b`,
		"s:", ".py:", ".go:", ".rb:", ".java:", ".kt:", ".php:", ".ex:"),
	newTracePattern(`(?:^|[\s('])(?:/(?:app|home|Users|usr|var|opt|srv|src|root|tmp|workspace)/|[A-Z]:\\)[\w@./\\-]*\w\.\w{1,5}\b`,
		"/app/", "/home/", "/Users/", "/usr/", "/var/", "/opt/", "/srv/", "/src/", "/root/", "/tmp/", "/workspace/", `:\`),
}

// unescaper turns a JSON string, or the text of a web page, into what was printed.
var unescaper = strings.NewReplacer(`\"`, `"`, `\/`, `/`, `\\`, `\`, `\n`, "\n", `\t`, " ", "\u00a0", " ", `":"`, `": `)

// stackTraceIn returns a stack frame or a file path from an error reply.
func stackTraceIn(r capture.Reply) string {
	if r.Status < 400 && r.Answer != capture.Error {
		return ""
	}
	text := unescaper.Replace(html.UnescapeString(r.Body))
	for _, p := range tracePatterns {
		if !strutil.HasAny(text, p.hints...) {
			continue
		}
		if found := p.regexp().FindString(text); found != "" {
			return inert.Clip(strings.TrimLeft(found, " \n\t('"), 160)
		}
	}
	return ""
}
