package boot

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/engine"
)

// largestTemplate is far more than a configuration file holds.
const largestTemplate = 1 << 20

// programExtensions are of languages in whose strings {issuer} means a variable of the program's.
var programExtensions = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rs", ".rb", ".cs"}

// readTemplates returns by path the text of each of `files` that holds one of the issuer's placeholders.
// Folders are not searched.
func readTemplates(files []File) (map[string]string, error) {
	templates := map[string]string{}
	for _, file := range files {
		info, err := os.Stat(file.Source)
		if err != nil {
			return nil, fmt.Errorf("files: %w", err)
		}
		isProgram := slices.Contains(programExtensions, filepath.Ext(file.Source))
		if isProgram || !info.Mode().IsRegular() || info.Size() > largestTemplate {
			continue
		}
		content, err := os.ReadFile(file.Source)
		if err != nil {
			return nil, fmt.Errorf("files: %w", err)
		}
		if !bytes.ContainsRune(content, 0) && issuerPlaceholders(string(content)) != nil {
			templates[file.Source] = string(content)
		}
	}
	return templates, nil
}

// copyIssuerFiles adds the issuer's CA to the container, and replaces each template by its filled-in text.
func (c *containers) copyIssuerFiles(ctx context.Context, server *engine.Container, l launch) error {
	if l.issuerCA == nil && len(l.filled) == 0 {
		return nil
	}
	uid, gid, err := server.LookUp(ctx, c.image.User)
	if err != nil {
		return err
	}
	contents := map[string][]byte{}
	if l.issuerCA != nil {
		contents[containerCAFile] = l.issuerCA
	}
	for i, destination := range c.destinations(ctx, server) {
		if text, isTemplate := l.filled[c.files[i].Source]; isTemplate {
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
		return fmt.Errorf("copying the issuer's settings into the container: %w", err)
	}
	return nil
}
