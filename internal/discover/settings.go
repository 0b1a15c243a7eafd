// Package discover works out the settings that make a server speak HTTP, from what the server
// prints and what its repository says. It starts nothing itself, and the same evidence always
// gives the same choice.
package discover

import (
	"slices"
	"strings"
)

// Kind says how a setting reaches the server.
type Kind int

// The kinds of setting.
const (
	// Env is a variable.
	Env Kind = iota
	// Flag is a flag, whose Value is empty if it takes none.
	Flag
	// Subcommand is a word that goes before the flags.
	Subcommand
	// Command replaces the server's command.
	Command
	// Token is a made-up credential that requests carry. The server is not told of it.
	Token
	// TokenHeader names the header that carries the credential.
	TokenHeader
)

// A Setting is one thing that the server is given.
type Setting struct {
	Kind        Kind
	Name, Value string
	// Joined is set for a flag that is spelled --name=value.
	Joined bool
	// Dummy is set for a value that only stands in for a real one.
	Dummy bool
	// Evidence says where the setting was found, as in "README.md:40".
	Evidence string
}

// IsArgument reports whether the setting goes on the server's command line.
func (s Setting) IsArgument() bool {
	return s.Kind == Flag || s.Kind == Subcommand || s.Kind == Command
}

func (s Setting) words() []string {
	switch {
	case s.Kind == Env || s.Joined:
		return []string{s.Name + "=" + s.Value}
	case s.Kind == Flag && s.Value == "":
		return []string{s.Name}
	case s.Kind == Flag:
		return []string{s.Name, s.Value}
	default:
		return strings.Fields(s.Value)
	}
}

// Settings are what one start of the server is given, beyond what the user set.
type Settings []Setting

// Of returns the settings of one kind.
func (s Settings) Of(kind Kind) Settings {
	return slices.DeleteFunc(slices.Clone(s), func(setting Setting) bool { return setting.Kind != kind })
}

// Arguments returns the settings that go on the command line, in their order there.
func (s Settings) Arguments() Settings {
	return slices.Concat(s.Of(Command), s.Of(Subcommand), s.Of(Flag))
}

// Words spells the settings as a shell would take them.
func (s Settings) Words() []string {
	var words []string
	for _, setting := range s {
		words = append(words, setting.words()...)
	}
	return words
}

// String is for people.
func (s Settings) String() string {
	words := slices.Concat(s.Of(Env), s.Arguments()).Words()
	for _, token := range s.Of(Token) {
		words = append(words, "(the token "+strings.TrimSuffix(token.Value, madeUpToken)+"madeup…)")
	}
	for _, header := range s.Of(TokenHeader) {
		words = append(words, "(the token in "+header.Value+")")
	}
	return strings.ReplaceAll(strings.Join(words, " "), dummySecret, "dummy…")
}

func (s Settings) has(name string) bool {
	return slices.ContainsFunc(s, func(setting Setting) bool { return setting.Name == name })
}

// with adds settings, each in place of any that has its name.
func (s Settings) with(more Settings) Settings {
	replaced := func(setting Setting) bool { return setting.Name != "" && more.has(setting.Name) }
	return append(slices.DeleteFunc(slices.Clone(s), replaced), more...)
}
