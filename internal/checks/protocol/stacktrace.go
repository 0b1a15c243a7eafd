package protocol

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

var stackTracePattern = sync.OnceValue(func() *regexp.Regexp {
	const source = `\.(?:[cm]?[jt]s|py|go|rs|rb|java|kt|cs|php|exs?)`
	return regexp.MustCompile(strings.Join([]string{
		`\bat (?:async |new )?[\w$.<>\[\] ]{0,80}\(?(?:file://|node:|/|[A-Z]:\\)[^\s()<]+:\d+:\d+\)?`,
		`Traceback \(most recent call last\)`,
		`File "[^"]+", line \d+`,
		`goroutine \d+ \[\w+`,
		`\bat [\w$.]+\([\w$]+` + source + `:\d+\)`,
		`[\w./\\-]+` + source + `:(?:line )?\d+\b`,
		`(?:^|[\s('])(?:/(?:app|home|Users|usr|var|opt|srv|src|root|tmp|workspace)/|[A-Z]:\\)[\w@./\\-]*\w\.\w{1,5}\b`,
	}, "|"))
})

// stackTraceIn returns the first stack frame or file path in an error reply.
func stackTraceIn(r capture.Reply) string {
	failed := r.Status >= 400 || r.Answer == capture.Error
	// Most refusals are a few plain words, and not worth compiling the pattern for.
	if !failed || !slices.ContainsFunc([]string{".", "Traceback", "goroutine"}, func(s string) bool { return strings.Contains(r.Body, s) }) {
		return ""
	}
	text := strings.NewReplacer(`\"`, `"`, `\/`, `/`, `\\`, `\`, `\n`, "\n", `\t`, " ", "\u00a0", " ", `":"`, `": `).Replace(html.UnescapeString(r.Body))
	return inert.Clip(strings.TrimLeft(stackTracePattern().FindString(text), " \n\t('"), 160)
}
