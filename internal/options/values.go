package options

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-shellwords"

	"github.com/rampart/rampart/internal/capture"
)

// A parser reads one item.
type parser[T any] func(it item) (T, error)

func one[T any](parse parser[T], field func(*Options) *T) setter {
	return func(o *Options, it item) (err error) {
		*field(o), err = parse(it)
		return err
	}
}

func each[T any](parse parser[T], field func(*Options) *[]T) setter {
	return func(o *Options, it item) error {
		value, err := parse(it)
		if err == nil {
			*field(o) = append(*field(o), value)
		}
		return err
	}
}

// madeOf reports whether text is ASCII letters, digits and the given punctuation, and not empty.
func madeOf(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func blank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func parseSwitch(it item) (bool, error) {
	switch strings.ToLower(it.text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	_, err := choose(it.text, "true", "false")
	return false, err
}

func parseName(it item) (string, error) {
	if strings.HasPrefix(it.text, "-") || !madeOf(it.text, "-_./:@[]") {
		return "", fmt.Errorf("%s is not a name that Docker accepts", quote(it.text))
	}
	return it.text, nil
}

func parseNetwork(it item) (string, error) {
	name := strings.ToLower(it.text)
	switch {
	case name == "none":
		return name, nil
	case !it.fromFile():
	case name == "host" || strings.Contains(name, ":"):
		return "", errors.New("this file cannot put the server on the host's network or on another container's")
	case strings.Trim(name, "0123456789abcdef") == "":
		return "", fmt.Errorf("%s could be the start of the host network's id; give it as a flag or an input", quote(it.text))
	}
	return parseName(it)
}

func parseScript(it item) (string, error) {
	return strings.ReplaceAll(it.text, "\r\n", "\n"), nil
}

func addArgs(o *Options, it item) error {
	if it.element {
		o.Target.Args = append(o.Target.Args, it.text)
		return nil
	}
	var splitter shellwords.Parser
	// A command that was copied from a web page may have no-break spaces.
	words, err := splitter.Parse(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\u00a0", " ").Replace(it.text))
	if err != nil || splitter.Position >= 0 {
		return errors.New("close the open quote, or put quotes around ; & | < > ( and ): this value is not run by a shell")
	}
	o.Target.Args = append(o.Target.Args, words...)
	return nil
}

func parsePort(it item) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSuffix(it.text, "/tcp"), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%s is not a port from 1 to 65535", quote(it.text))
	}
	return uint16(port), nil
}

func parseRoute(it item) (string, error) {
	if strings.ContainsFunc(it.text, blank) || strings.ContainsAny(it.text, "?#") || strings.Contains(it.text, "://") {
		return "", errors.New("write a path alone, such as /mcp, with no host, query or space")
	}
	return "/" + strings.TrimPrefix(it.text, "/"), nil
}

func parseURL(it item) (string, error) { return it.text, CheckURL(it.text) }

// CheckURL says why text is not an endpoint to probe, without repeating it: it may hold a password.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("write a whole URL that starts with http:// or https://, such as http://localhost:8000/mcp")
	}
	return nil
}

func setStartupTimeout(o *Options, it item) error {
	text := strings.ToLower(strings.ReplaceAll(it.text, " ", ""))
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return fmt.Errorf("%s is not a length of time such as 90s or 5m", quote(it.text))
	}
	o.Target.StartupTimeout = timeout
	return nil
}

func parseToken(it item) (string, error) {
	if strings.ContainsFunc(it.text, unicode.IsControl) {
		return "", errors.New("holds a line break or a control character, which no header can carry")
	}
	return it.text, nil
}

// addScopes also takes several scopes in one item, as OAuth and people write them.
func addScopes(o *Options, it item) error {
	scopes := strings.FieldsFunc(it.text, func(r rune) bool { return r == ',' || blank(r) })
	o.Access.Scopes = append(o.Access.Scopes, scopes...)
	return nil
}

func parseHeaderName(it item) (string, error) {
	switch name := strings.ToLower(it.text); {
	case !madeOf(name, "!#$%&'*+-.^_`|~"):
		return "", errors.New("write a header's name alone, such as X-API-Key")
	case name == "host":
		return "", errors.New("set the Host header with the option `host`")
	case name == "content-length" || name == "transfer-encoding":
		return "", fmt.Errorf("rampart sets %s itself", it.text)
	}
	return it.text, nil
}

func parseHeader(it item) (string, error) {
	name, value, ok := strings.Cut(it.text, ":")
	name = strings.TrimSpace(name)
	if !ok || strings.ContainsFunc(name, blank) {
		return "", errors.New("write Name: value")
	}
	name, nameErr := parseHeaderName(item{text: name})
	value, valueErr := parseToken(item{text: strings.TrimSpace(value)})
	return name + ": " + value, errors.Join(nameErr, valueErr)
}

func parseHost(it item) (string, error) {
	if _, err := url.Parse("//" + it.text); err != nil || !madeOf(it.text, "-_.:[]") {
		return "", errors.New("write a name with an optional port, such as mcp.example.com:8443")
	}
	return it.text, nil
}

func setDeployment(o *Options, it item) error {
	name, err := choose(it.text, string(capture.Local), string(capture.Remote), string(capture.Public))
	o.Judgement.Deployment = capture.Deployment(name)
	return err
}

func setFailOn(o *Options, it item) error {
	name, err := choose(it.text, "critical", "high", "medium", "low", "info", "none")
	if err != nil {
		return err
	}
	return o.Judgement.FailOn.UnmarshalText([]byte(name))
}

func parseScore(it item) (int, error) {
	score, err := strconv.Atoi(it.text)
	if err != nil || score < 0 || score > 100 {
		return 0, fmt.Errorf("%s is not a whole number from 0 to 100", quote(it.text))
	}
	return score, nil
}

const longestCategory = 100

var errNotACategory = errors.New("is not a name of up to 100 letters, digits and - _ . /")

func parseCategory(it item) (string, error) {
	category := strings.Trim(it.text, "/")
	if len(category) > longestCategory || !madeOf(category, "-_./") {
		return "", fmt.Errorf("%s %w", quote(it.text), errNotACategory)
	}
	return category, nil
}
