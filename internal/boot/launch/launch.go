// Package launch fills in the placeholders of a server's settings, for each start of the server.
package launch

import (
	"maps"
	"slices"
)

// Settings are what a server is started with. No method changes them.
type Settings struct {
	Run  string
	Args []string
	// Env holds NAME=value.
	Env []string
	// Files maps the path of each template to its text.
	Files map[string]string
	// IssuerCA is the certificate for the file that {issuer-ca} names.
	IssuerCA []byte
}

// options are the texts of Env, Args and Run.
func (s Settings) options() []string { return slices.Concat(s.Env, s.Args, []string{s.Run}) }

// templates are the texts of Files, in a fixed order.
func (s Settings) templates() []string { return slices.Sorted(maps.Values(s.Files)) }

// filled returns the settings with the text of each option and of each file replaced.
func (s Settings) filled(option, file func(text string) string) Settings {
	s.Run, s.Args, s.Env, s.Files = option(s.Run), slices.Clone(s.Args), slices.Clone(s.Env), maps.Clone(s.Files)
	for _, list := range [][]string{s.Args, s.Env} {
		for i, text := range list {
			list[i] = option(text)
		}
	}
	for path, text := range s.Files {
		s.Files[path] = file(text)
	}
	return s
}
