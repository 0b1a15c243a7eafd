package boot

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
)

// containerCAFile is where a server in a container finds the issuer's CA.
const containerCAFile = "/etc/rampart-issuer-ca.pem"

// braced takes a leading "$" along, so that a shell's ${issuer} is no placeholder.
var braced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{[a-z-]+\}`) })

// issuerValues maps each of the issuer's placeholders to its value. It is nil when there is no issuer.
type issuerValues map[string]string

func valuesOf(settings issuer.Settings, caFile string) issuerValues {
	return issuerValues{
		placeholder.Issuer:        settings.URL,
		placeholder.JWKS:          settings.JWKS,
		placeholder.Introspection: settings.Introspection,
		placeholder.Audience:      settings.Audience,
		placeholder.IssuerCA:      caFile,
	}
}

func (v issuerValues) fill(text string) string {
	return braced().ReplaceAllStringFunc(text, func(word string) string {
		if value, known := v[word]; known {
			return value
		}
		return word
	})
}

// issuerPlaceholders lists the issuer's placeholders in the texts.
func issuerPlaceholders(texts ...string) []string {
	text := strings.Join(texts, "\n")
	var found []string
	for word := range valuesOf(issuer.Settings{}, "") {
		if strings.Contains(text, word) && slices.Contains(braced().FindAllString(text, -1), word) {
			found = append(found, word)
		}
	}
	return found
}

// issuerConfig reports whether the server's settings ask for the issuer, and for what kind.
func (s *scanner) issuerConfig(settings []string) (config issuer.Config, wanted bool) {
	used := issuerPlaceholders(settings...)
	config = issuer.Config{HTTPS: slices.Contains(used, placeholder.IssuerCA), Audience: s.Audience, Scopes: s.Scopes}
	if config.Audience == "" && slices.Contains(used, placeholder.Audience) {
		config.Audience = issuer.DefaultAudience
	}
	return config, len(used) > 0
}

func (l launch) settings() []string { return slices.Concat(l.env, l.args, []string{l.run}) }

// trusting returns the launch with the issuer's placeholders filled in.
func (l launch) trusting(values issuerValues) launch {
	if values == nil {
		return l
	}
	l.run, l.args, l.env = values.fill(l.run), slices.Clone(l.args), slices.Clone(l.env)
	for _, list := range [][]string{l.args, l.env} {
		for i, text := range list {
			list[i] = values.fill(text)
		}
	}
	return l
}

// startLocalIssuer runs the issuer in this process, if the server's settings ask for it.
func (s *scanner) startLocalIssuer() (values issuerValues, stop func(), err error) {
	config, wanted := s.issuerConfig(s.token.launchWith(s.target).settings())
	if !wanted {
		return nil, func() {}, nil
	}
	started, err := issuer.Start(config, func(token string) { s.redactor.Add(secret.List{token: secret.Possible}) })
	if err != nil {
		return nil, nil, err
	}
	s.Plan.Issuer = started
	settings := started.Settings()
	if !config.HTTPS {
		return valuesOf(settings, ""), started.Close, nil
	}
	dir, err := os.MkdirTemp("", "rampart-issuer")
	stop = func() {
		started.Close()
		os.RemoveAll(dir)
	}
	caFile := filepath.Join(dir, "ca.pem")
	if err == nil {
		err = os.WriteFile(caFile, settings.CA, 0o600)
	}
	if err != nil {
		stop()
		return nil, nil, fmt.Errorf("writing the file for %s: %w", placeholder.IssuerCA, err)
	}
	return valuesOf(settings, caFile), stop, nil
}

// startIssuer runs the issuer in the prober's container, if the server's settings or files
// ask for it. It returns the launch with the placeholders filled in.
func (c *containers) startIssuer(ctx context.Context, sidecar *startingProber, l launch) (launch, error) {
	templates, err := readTemplates(c.files)
	if err != nil {
		return l, err
	}
	config, wanted := c.issuerConfig(slices.AppendSeq(l.settings(), maps.Values(templates)))
	if !wanted {
		return l, nil
	}
	err = <-sidecar.started
	sidecar.started <- err
	if err != nil {
		return l, err
	}
	settings, err := sidecar.StartIssuer(ctx, config, c.redactor.Add)
	if err != nil {
		return l, err
	}
	values := valuesOf(settings, containerCAFile)
	l = l.trusting(values)
	l.issuerCA, l.filled = settings.CA, map[string]string{}
	for source, text := range templates {
		l.filled[source] = values.fill(text)
	}
	return l, nil
}
