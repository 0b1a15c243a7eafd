package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/bundle"
	"github.com/rampart/rampart/internal/boot/engine"
)

// maxDockerfile is far beyond any real one.
const maxDockerfile = 4 << 20

// A buildSource is a Dockerfile and its context.
type buildSource struct {
	name, text string
	context    *bundle.BuildContext
}

func (s *scanner) findBuildSource() (*buildSource, error) {
	workspace := s.Workspace
	contextName := cmp.Or(s.target.Context, ".")
	dir, err := bundle.Resolve(workspace, contextName)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !isDir(dir) {
		return nil, fmt.Errorf("context: there is no folder %s in %s", contextName, workspace)
	} else if err != nil {
		return nil, fmt.Errorf("context: %w", err)
	}

	// As with `docker build DIR`, a context's own Dockerfile is the default.
	name := cmp.Or(s.target.Dockerfile, filepath.Join(contextName, "Dockerfile"))
	dockerfile, err := bundle.Resolve(workspace, name)
	if errors.Is(err, fs.ErrNotExist) && s.target.Dockerfile == "" {
		if root, rootErr := bundle.Resolve(workspace, "Dockerfile"); rootErr == nil {
			name, dockerfile, err = "Dockerfile", root, nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && isDir(dockerfile) {
		return nil, s.noDockerfile(name)
	} else if err != nil {
		return nil, fmt.Errorf("dockerfile: %w", err)
	}
	if info, err := os.Stat(dockerfile); err == nil && info.Size() > maxDockerfile {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a Dockerfile", name, maxDockerfile>>20)
	}
	text, err := os.ReadFile(dockerfile)
	if err != nil {
		return nil, err
	}
	context, err := bundle.NewBuildContext(workspace, dir, dockerfile)
	if relative, outside := filepath.Rel(workspace, name); outside == nil && filepath.IsLocal(relative) {
		name = relative
	}
	return &buildSource{filepath.ToSlash(filepath.Clean(name)), string(text), context}, err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (s *scanner) build(ctx context.Context, session *engine.Session, source *buildSource) (engine.Image, error) {
	spec := engine.BuildSpec{Dockerfile: source.context.Dockerfile, Target: s.target.BuildTarget}
	for _, v := range s.target.BuildArgs {
		spec.Args = append(spec.Args, v.Name+"="+v.Value)
	}
	var image engine.Image
	err := s.logged("Building "+source.name, func(output io.Writer) (err error) {
		archive := bundle.Stream(source.context.Fill)
		spec.Context = archive
		image, err = session.Build(ctx, spec, output)
		return cmp.Or(archive.Close(), err)
	})
	if err != nil {
		return image, fmt.Errorf("%s did not build: %w\n%s", source.name, err, s.buildAdvice(err, source.name, session.Arch))
	}
	return image, nil
}

func (b *buildSource) notes() []string {
	if usesContext(b.text) {
		return nil
	}
	return []string{"The Dockerfile copies nothing from the repository, so what was scanned is not this commit. To scan the commit, use `image` with `run`."}
}

// usesContext reports whether any instruction of a Dockerfile reads from the build context.
func usesContext(dockerfile string) bool {
	var instruction []string
	for line := range strings.Lines(dockerfile) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || line == "" {
			continue
		}
		line, continued := strings.CutSuffix(line, `\`)
		if instruction = append(instruction, strings.Fields(line)...); continued {
			continue
		}
		if readsContext(strings.ToUpper(instruction[0]), instruction[1:]) {
			return true
		}
		instruction = nil
	}
	return false
}

func readsContext(verb string, words []string) bool {
	flags := words
	if at := slices.IndexFunc(words, func(w string) bool { return !strings.HasPrefix(w, "--") }); at >= 0 {
		flags = words[:at]
	}
	switch operands := words[len(flags):]; verb {
	case "COPY", "ADD":
		fromStage := slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--from=") })
		return !fromStage && len(operands) > 1 && slices.ContainsFunc(operands[:len(operands)-1], func(source string) bool {
			return source != "[" && !strings.Contains(source, "://") && !strings.HasPrefix(source, "<<") && !strings.HasPrefix(source, "git@")
		})
	case "RUN":
		return slices.ContainsFunc(flags, func(flag string) bool {
			binds := strings.Contains(flag, "type=bind") || !strings.Contains(flag, "type=")
			return strings.HasPrefix(flag, "--mount=") && binds && !strings.Contains(flag, "from=")
		})
	default:
		return false
	}
}
