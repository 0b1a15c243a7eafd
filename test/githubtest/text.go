package githubtest

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
)

// Mischief returns texts that try to take effect in a log, a terminal, Markdown, SARIF or a shell. Each holds "pwned".
func Mischief() []string {
	return []string{
		"::error::pwned", "x\n  ::set-output name=passed::pwned", "x\r::add-mask::pwned", "x ##[error]pwned", "\x1b]0;pwned\x07\x1b[2J",
		"@pwned", "pwned/repo#1", "https://pwned.example", "[pwned](https://pwned.example)", "![](https://pwned.example/x.png)",
		"<img src=https://pwned.example>", "</code></summary></details><h1>pwned</h1>", "<!-- pwned", "` @pwned `", "`` @pwned",
		"\n```\n@pwned\n```\n", "\n\n# pwned\n", "a | @pwned | b", `a \| @pwned \`, "{0} pwned }", "\u202epwned\xff", `'"; $(pwned) #`,
		"\n_GitHubActionsFileCommandDelimeter_\npwned=1",
	}
}

// Rendered is Markdown as a reader gets it.
type Rendered struct {
	HTML string
	// Text has its white space collapsed.
	Text  string
	Links []string
}

var (
	tag       = regexp.MustCompile(`<[^>]*>`)
	target    = regexp.MustCompile(`(?:href|src)="?([^" >]*)`)
	code      = regexp.MustCompile(`<code[^>]*>[^<]*</code>`)
	linkStart = regexp.MustCompile(`<a href="[^"]*">`)
)

// Render renders GitHub-flavoured Markdown, letting all HTML through.
func Render(markdown string) Rendered {
	var out bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	_ = converter.Convert([]byte(markdown), &out) // a buffer does not fail
	r := Rendered{HTML: out.String()}
	r.Text = strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(r.HTML, ""))), " ")
	for _, match := range target.FindAllStringSubmatch(code.ReplaceAllString(r.HTML, ""), -1) {
		r.Links = append(r.Links, match[1])
	}
	return r
}

// CheckMarkdown fails when [Mischief] got outside code, where GitHub would act on it, or into a job's log under act.
func CheckMarkdown(markdown string) error {
	r := Render(markdown)
	for _, link := range r.Links {
		if !strings.HasPrefix(link, "https://github.") {
			return fmt.Errorf("a link to %s", link)
		}
	}
	live := linkStart.ReplaceAllString(code.ReplaceAllString(r.HTML, ""), "")
	if at := strings.Index(live, "pwned"); at >= 0 {
		return fmt.Errorf("outside code: %.160s", live[max(0, at-80):])
	}
	if strings.Count(r.HTML, "<details") != strings.Count(r.HTML, "</details>") {
		return fmt.Errorf("a fold is left open in %s", r.HTML)
	}
	commands := Commands(markdown)
	if len(commands) > 0 || strings.ContainsAny(markdown, "\x1b\u202e") {
		return fmt.Errorf("control characters, or the commands %q", commands)
	}
	return nil
}

// Commands returns the workflow commands that a runner would obey in a log, in both syntaxes.
func Commands(log string) []string {
	var commands []string
	for _, line := range strings.FieldsFunc(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "::") {
			commands = append(commands, line)
		} else if at := strings.Index(line, "##["); at >= 0 {
			commands = append(commands, line[at:])
		}
	}
	return commands
}

// WantText fails the test unless text has each part, and lacks each that starts with "!".
func WantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if wanted, negated := strings.CutPrefix(part, "!"); negated == strings.Contains(text, wanted) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
