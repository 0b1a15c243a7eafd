package inert

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

var hostile = []string{
	"::error::x", "  ::set-output name=a::b", "a\r::warning::x", "a\n::stop-commands::x", "x ##[error]y", "####[[group]", "\u00a0::add-mask::x",
	"\x1b[2J\x1b]0;title\a", "\u009b31m", "\u202egnp.exe", "\xff\xfe", "`a` ``b``", `'; touch x; '`, "$(id) `id` $HOME \\", "-rf", "",
}

func FuzzLine(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, line := range []string{Line(text), Quote(text), Shell(text)} {
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) ||
				strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("%q became %q", text, line)
			}
		}
		if strings.Count(Quote(text), "`") != 2 || Line(Line(text)) != Line(text) {
			t.Errorf("%q: %q", text, Quote(text))
		}
	})
}

func TestShellWordsStayWords(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no POSIX shell")
	}
	for _, text := range hostile {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+Shell(text)).Output()
		if want := "[" + Line(text) + "]"; err != nil || string(out) != want {
			t.Errorf("got %q, want %q (%v)", out, want, err)
		}
	}
}

func TestLineWriter(t *testing.T) {
	var lines []string
	w := NewLineWriter(func(line string) { lines = append(lines, line) })
	for _, piece := range []string{"one #", "#[x]\r\n\n:", ":two\rth", "ree"} {
		_, _ = w.Write([]byte(piece))
	}
	_ = w.Close()
	if got := fmt.Sprintf("%q", lines); got != `["one ##\\[x]" "\\::two" "three"]` {
		t.Error(got)
	}
}
