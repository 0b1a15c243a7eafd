package dockerfile

import (
	"path"
	"slices"
	"strings"
)

// An Instruction has its lines joined and its variables as they were written.
type Instruction struct {
	// Line is the first, counted from 1.
	Line int
	// Verb is in upper case.
	Verb  string
	Flags []string
	// Arguments are the elements of the JSON form. In the shell form, RUN, CMD and ENTRYPOINT have one.
	Arguments []string
	// Heredocs are the texts of the here-documents.
	Heredocs []string
}

// flags returns the values of a flag, which may be repeated.
func (in Instruction) flags(name string) []string {
	var values []string
	for _, flag := range in.Flags {
		if value, found := strings.CutPrefix(flag, "--"+name+"="); found {
			values = append(values, value)
		}
	}
	return values
}

// sources are the arguments of a COPY or an ADD before the destination.
func (in Instruction) sources() []string {
	return in.Arguments[:max(0, len(in.Arguments)-1)]
}

// contextSources are those that are taken from the build's context. Other instructions have none.
func (in Instruction) contextSources() []string {
	if in.Verb != "COPY" && in.Verb != "ADD" || len(in.flags("from")) > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(in.sources()), func(source string) bool {
		return strings.Contains(source, "://") || strings.HasPrefix(source, "git@") || strings.HasPrefix(source, "<<")
	})
}

// Destination is the folder in which the instruction puts a file of the context, if it copies it.
func (in Instruction) Destination(name string) (folder string, copies bool) {
	rooted := path.Clean("/" + name)
	for _, source := range in.contextSources() {
		target := in.Arguments[len(in.Arguments)-1]
		below, inFolder := strings.CutPrefix(rooted, strings.TrimSuffix(path.Clean("/"+source), "/")+"/")
		switch {
		case inFolder:
			return path.Join(target, path.Dir(below)), true
		case matches(source, rooted) && path.Ext(target) == path.Ext(name):
			return path.Dir(target), true // The target is the file's new name.
		case matches(source, rooted):
			return target, true
		}
	}
	return "", false
}

// A mount is one --mount of a RUN.
type mount struct {
	kind, from, source string
}

func (in Instruction) mounts() []mount {
	var all []mount
	for _, fields := range in.flags("mount") {
		m := mount{kind: "bind", source: "."}
		for field := range strings.SplitSeq(fields, ",") {
			key, value, _ := strings.Cut(field, "=")
			switch strings.ToLower(key) {
			case "type":
				m.kind = strings.ToLower(value)
			case "from":
				m.from = value
			case "source", "src":
				m.source = value
			}
		}
		all = append(all, m)
	}
	return all
}
