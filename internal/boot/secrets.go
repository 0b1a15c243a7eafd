package boot

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
)

const (
	// Anything shorter is a dummy or a switch, and hiding it would garble the log.
	shortestSecret = 8
	secretName     = `(?:token|secret|passw(?:or)?d|passphrase|credentials?|key|[_-]pat|[_-]pass|dsn)`
)

var (
	namesSecret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + secretName + `$`) })
	// spellsSecret finds NAME=value and --name value in a command, and the password of a URL.
	spellsSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:` + secretName + `=|--?[\w-]*` + secretName + ` +)["']?([^\s"'$-][^\s"']*)|://[^/\s:@]*:([^/\s]+)@`)
	})
)

// conceal adds the secrets among a server's settings to what no output may hold.
func (s *scanner) conceal(settings Target) {
	for _, secret := range secretSettings(settings) {
		// Hidden as a whole, "Bearer TOKEN" would also hide that the token was logged.
		parts := []string{secret}
		if worthHiding(s.Plan.Token) {
			parts = strings.Split(secret, s.Plan.Token)
		}
		s.Plan.Conceal = append(s.Plan.Conceal, slices.DeleteFunc(parts, func(part string) bool { return !worthHiding(part) })...)
	}
	s.redactor = s.Plan.Secrets().Redactor()
}

// secretSettings picks the values that look like secrets from what the server and its build are given.
func secretSettings(t Target) []string {
	variables := slices.Concat(t.Env, t.BuildArgs)
	secrets := secretsIn(slices.Concat(values(variables), []string{t.Run, strings.Join(t.Args, " ")})...)
	for _, v := range variables {
		if namesSecret().MatchString(v.Name) && worthHiding(v.Value) {
			// Logs are read line by line, and a key in PEM has many.
			secrets = append(secrets, slices.DeleteFunc(strings.Split(v.Value, "\n"), func(line string) bool { return !worthHiding(line) })...)
		}
	}
	return secrets
}

func secretsIn(texts ...string) []string {
	var secrets []string
	for _, text := range texts {
		if text == "" {
			continue
		}
		for _, match := range spellsSecret().FindAllStringSubmatch(text, -1) {
			if secret := match[1] + match[2]; worthHiding(secret) {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}

func worthHiding(value string) bool {
	return len(value) >= shortestSecret && !strings.Contains(value, TokenMark)
}

// logged shows a task's output as it comes, redacted, and adds the end of it to the task's error.
func (s *scanner) logged(title string, task func(output io.Writer) error) error {
	shown := s.Progress.Log(s.redactor.Text(title))
	defer shown.Close()
	tail := capture.NewLogWatcher(capture.Redactor{})
	r, w := io.Pipe()
	var showing sync.WaitGroup
	showing.Go(func() { copyRedacted(io.MultiWriter(tail, shown), r, s.redactor) })
	err := task(w)
	w.Close()
	showing.Wait()
	if err != nil {
		return fmt.Errorf("%w%s", err, quoted("The end of its output:", tail.Log()))
	}
	return nil
}

// copyRedacted copies line by line. Of a very long line it shows a beginning so much shorter than what it read that no secret is cut in two.
func copyRedacted(w io.Writer, r io.Reader, redactor capture.Redactor) {
	const read, shown = 64 << 10, 2 << 10
	lines := bufio.NewReaderSize(r, read)
	for {
		raw, err := lines.ReadSlice('\n')
		if len(raw) > 0 {
			fmt.Fprintln(w, capture.Clip(redactor.Text(strings.TrimRight(string(raw), "\r\n")), shown))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil {
			return
		}
	}
}
