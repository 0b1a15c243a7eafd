package boot

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
)

// containerCAFile is where a server in a container finds the issuer's CA.
const containerCAFile = "/etc/rampart-issuer-ca.pem"

// settings are the server's, with no placeholder filled in.
func (s *scanner) settings() launch.Settings {
	// Python keeps what it prints to a pipe in a buffer, which would be lost with the process.
	env := append([]string{"PYTHONUNBUFFERED=1"}, assignments(s.Target.Env)...)
	return launch.Settings{Run: s.Target.Run, Args: s.Target.Args, Env: env, Files: s.templates}
}

// makeToken generates the token for {token}, if the settings have a place for one, and probes with it.
func (s *scanner) makeToken() {
	settings := s.settings()
	// Where the user gives the token, a {token} in a file is the server's own syntax.
	if s.Plan.Token != "" || s.TokenCommand != "" {
		settings.Files = nil
	}
	s.token = settings.NewToken()
	if s.token.Made() {
		hide := secret.List{s.token.Random: secret.Setting}
		hide.Add(s.Plan.Token, secret.Setting)
		hide.Merge(s.Plan.Hide)
		s.Plan.Hide, s.Plan.Token = hide, s.token.Credential
	}
	s.redactor.Add(s.Plan.Secrets())
}

// issuerConfig reports whether the server's settings ask for the issuer, and for what kind.
func (s *scanner) issuerConfig() (config issuer.Config, wanted bool) {
	return s.settings().IssuerConfig(s.Audience, s.Scopes)
}

// startLocalIssuer runs the issuer in this process, if the server's settings ask for it.
func (s *scanner) startLocalIssuer() (_ *launch.Issuer, stop func(), err error) {
	config, wanted := s.issuerConfig()
	if !wanted {
		return nil, func() {}, nil
	}
	started, err := issuer.Start(config, func(token string) { s.redactor.Add(secret.List{token: secret.Possible}) })
	if err != nil {
		return nil, nil, err
	}
	s.Plan.Issuer = started
	running := &launch.Issuer{Settings: started.Settings()}
	if !config.HTTPS {
		return running, started.Close, nil
	}
	dir, err := os.MkdirTemp("", "rampart-issuer")
	stop = func() {
		started.Close()
		os.RemoveAll(dir)
	}
	running.CAFile = filepath.Join(dir, "ca.pem")
	if err == nil {
		err = os.WriteFile(running.CAFile, running.CA, 0o600)
	}
	if err != nil {
		stop()
		return nil, nil, fmt.Errorf("writing the file for %s: %w", placeholder.IssuerCA, err)
	}
	return running, stop, nil
}

// startIssuer runs the issuer in the prober's container, if the server's settings ask for it, and fills them in.
func (c *containers) startIssuer(
	ctx context.Context, sidecar *startingProber, l launch.Settings,
) (launch.Settings, error) {
	config, wanted := c.issuerConfig()
	if !wanted {
		return l, nil
	}
	if err := sidecar.wait(); err != nil {
		return l, err
	}
	settings, err := sidecar.StartIssuer(ctx, config, c.redactor.Add)
	if err != nil {
		return l, err
	}
	return l.WithIssuer(&launch.Issuer{Settings: settings, CAFile: containerCAFile}), nil
}

// copyFilledFiles adds the issuer's CA to the container, and replaces each template by its filled-in text.
func (c *containers) copyFilledFiles(ctx context.Context, server *engine.Container, l launch.Settings) error {
	if l.IssuerCA == nil && len(l.Files) == 0 {
		return nil
	}
	uid, gid, err := server.LookUp(ctx, c.image.User)
	if err != nil {
		return err
	}
	contents := map[string][]byte{}
	if l.IssuerCA != nil {
		contents[containerCAFile] = l.IssuerCA
	}
	for i, destination := range c.destinations(ctx, server) {
		if text, isTemplate := l.Files[c.files[i].Source]; isTemplate {
			contents[destination] = []byte(text)
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, content := range contents {
		// Executable, since a template may be a start-up script.
		header := tar.Header{Name: strings.TrimPrefix(name, "/"), Size: int64(len(content)), Mode: 0o755, Uid: uid, Gid: gid}
		err = errors.Join(err, w.WriteHeader(&header))
		_, _ = w.Write(content) // Close reports a failure.
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	if err := server.Unpack(ctx, &archive); err != nil {
		return fmt.Errorf("copying the filled-in files into the container: %w", err)
	}
	return nil
}
