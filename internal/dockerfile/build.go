package dockerfile

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Build is what a Dockerfile says about the stage that is built and those that it draws on.
// The zero value runs and copies nothing.
type Build struct {
	// StartLine is that of the last ENTRYPOINT or CMD, or else of the stage's FROM.
	StartLine int
	// Start holds the text that says what runs and where, and Steps the text of the build's steps.
	Start, Steps []string
	// Sources are the patterns that are taken from the context. A variable in one has become "*".
	Sources []string
}

// Build describes `docker build --target`. An empty or unknown target means the last stage.
func (f *File) Build(target string) Build {
	stages := f.Stages
	named := func(s Stage) bool { return strings.EqualFold(s.Name, target) }
	at := slices.IndexFunc(stages, named)
	if target != "" && at >= 0 {
		stages = stages[:at+1]
	}

	w := walk{bases: references{}, needed: references{}, sources: map[string]bool{}}
	fromLine := 1
	// Backwards, since a stage draws on earlier ones.
	for i, stage := range slices.Backward(stages) {
		last := i == len(stages)-1
		if last {
			fromLine = stage.Instructions[0].Line
		}
		if last || w.needed.include(stage, i) {
			w.visit(stage, last || w.bases[stage.Name])
		}
	}
	w.build.StartLine = cmp.Or(w.build.StartLine, fromLine)
	w.build.Sources = slices.Sorted(maps.Keys(w.sources))
	return w.build
}

// Copies reports whether the build takes a file, which is named from the context's root with forward slashes.
func (b Build) Copies(name string) bool {
	for name = path.Clean("/" + name); ; name = path.Dir(name) {
		if slices.ContainsFunc(b.Sources, func(source string) bool { return matches(source, name) }) {
			return true
		}
		if name == "/" {
			return false
		}
	}
}

func matches(source, rooted string) bool {
	matched, _ := path.Match(path.Clean("/"+source), rooted) // A malformed pattern fails the build.
	return matched
}

// references are the names and numbers by which instructions refer to stages.
type references map[string]bool

// anyStage stands for a reference with a variable in it.
const anyStage = "$"

func (r references) add(name string) {
	switch {
	case strings.Contains(name, "$"):
		r[anyStage] = true
	case name != "":
		r[strings.ToLower(name)] = true
	}
}

func (r references) include(stage Stage, number int) bool {
	return r[anyStage] || r[stage.Name] || r[strconv.Itoa(number)]
}

// A walk gathers a Build, stage by stage.
type walk struct {
	build Build
	// bases are the stages that the image is made of, and needed all those that are built.
	bases, needed references
	sources       map[string]bool
}

func (w *walk) visit(stage Stage, inImage bool) {
	for _, in := range slices.Backward(stage.Instructions) {
		switch in.Verb {
		case "FROM":
			w.from(in, inImage)
		case "CMD", "ENTRYPOINT", "WORKDIR":
			w.start(in, inImage)
		case "COPY", "ADD":
			w.copy(in)
		case "RUN", "ARG":
			w.run(in)
		}
	}
}

func (w *walk) from(in Instruction, inImage bool) {
	if len(in.Arguments) == 0 {
		return
	}
	w.needed.add(in.Arguments[0])
	if inImage {
		w.bases.add(in.Arguments[0])
	}
}

func (w *walk) start(in Instruction, inImage bool) {
	if !inImage {
		w.build.Steps = append(w.build.Steps, in.Arguments...)
		return
	}
	w.build.Start = append(w.build.Start, in.Arguments...)
	if in.Verb != "WORKDIR" {
		w.build.StartLine = cmp.Or(w.build.StartLine, in.Line)
	}
}

func (w *walk) copy(in Instruction) {
	w.build.Steps = append(w.build.Steps, in.sources()...)
	for _, stage := range in.flags("from") {
		w.needed.add(stage)
	}
	for _, source := range in.contextSources() {
		w.take(source)
	}
}

func (w *walk) run(in Instruction) {
	w.build.Steps = append(append(w.build.Steps, in.Arguments...), in.Heredocs...)
	for _, m := range in.mounts() {
		w.needed.add(m.from)
		if m.kind == "bind" && m.from == "" {
			w.take(m.source)
		}
	}
}

// BuildKit's lexer is not used for this, since nested substitutions take it exponential time.
var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}+|\$\w+`) })

func (w *walk) take(source string) {
	pattern := variable().ReplaceAllString(strings.Trim(source, `"'`), "*")
	w.sources[pattern] = true
}
