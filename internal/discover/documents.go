package discover

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/project"
	"github.com/rampart/rampart/internal/strutil"
)

// The limits of what is read of one repository.
const (
	largestFile = 2 << 20
	mostBytes   = 16 << 20
)

// Source is the kind of a document. A later one is believed more.
type Source int

// The sources.
const (
	Code Source = iota + 1
	Guide
	Example
	Readme
	Manifest
	Help
	Output
)

// A Document is a text that may name a server's settings.
type Document struct {
	Source     Source
	Name, Text string
}

func (d *Document) cite(line int) string {
	if d.Source >= Help {
		return d.Name
	}
	return fmt.Sprintf("%s:%d", d.Name, line)
}

// Read returns the documents of the server whose folder is dir. In a monorepo,
// those are the ones in its folder and the ones at the top, which follow them.
func Read(repository fs.FS, dir string) []Document {
	names := slices.Collect(project.Files(repository, dir))
	if dir != "." {
		top, _ := fs.Glob(repository, "*") // The pattern is well-formed.
		names = append(names, top...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return sourceOf(name, dir) == 0 })
	// Should the limit be reached, it is source code that goes unread.
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sourceOf(b, dir), sourceOf(a, dir)) })

	var documents []Document
	total := 0
	for _, name := range names {
		text := project.Text(repository, name, largestFile)
		total += len(text)
		if total > mostBytes {
			break
		}
		source := sourceOf(name, dir)
		if source == Code {
			text = linesAboutSettings(text)
		}
		documents = append(documents, Document{source, name, text})
	}
	return documents
}

// sourceOf returns 0 for a file that is not read. That includes .env, which holds real secrets.
func sourceOf(name, dir string) Source {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	atTop := path.Dir(name) == dir || path.Dir(name) == "."
	switch {
	case strutil.HasAny(base, "_test.", ".test.", ".spec.", ".d.ts", "changelog") || strings.HasPrefix(base, "test_"):
		return 0
	case base == "server.json" || base == "package.json":
		return Manifest
	case strings.TrimSuffix(base, extension) == "readme" && atTop:
		return Readme
	case strings.Contains(base, "env") && strutil.HasAny(base, "example", "sample", "template"),
		strings.Contains(base, "compose") && (extension == ".yml" || extension == ".yaml"):
		return Example
	case extension == ".md" || extension == ".mdx":
		return Guide
	case slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".go", ".rs", ".sh"}, extension):
		return Code
	default:
		return 0
	}
}

// linesAboutSettings blanks the lines of source code that read no variable and declare no flag.
func linesAboutSettings(code string) string {
	var kept strings.Builder
	for line := range strings.Lines(code) {
		if strutil.HasAny(line, "env", "Env", "TRANSPORT", `"--`, `'--`) {
			kept.WriteString(line)
		} else {
			kept.WriteByte('\n')
		}
	}
	return kept.String()
}
