package source

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A recipe is what a Dockerfile says about the stage that is built and those that it draws on.
type recipe struct {
	// startLine is that of the last ENTRYPOINT or CMD, or else of the stage's FROM.
	startLine int
	// start holds the text that says what runs and where, and built the text of the build steps.
	start, built []string
	// copied holds the paths and patterns that are taken from the context.
	copied []string
}

type instruction struct {
	line      int
	verb      string
	arguments []string
}

type stage struct {
	name         string
	instructions []instruction
}

func recipeOf(dockerfile, target string) recipe {
	var stages []stage
	for _, in := range instructionsOf(dockerfile) {
		if in.verb == "FROM" {
			stages = append(stages, stage{})
			if n := len(in.arguments); n > 2 && strings.EqualFold(in.arguments[n-2], "AS") {
				stages[len(stages)-1].name = in.arguments[n-1]
			}
		}
		if last := len(stages) - 1; last >= 0 {
			stages[last].instructions = append(stages[last].instructions, in)
		}
	}
	if at := slices.IndexFunc(stages, func(s stage) bool { return target != "" && strings.EqualFold(s.name, target) }); at >= 0 {
		stages = stages[:at+1]
	}

	// From the last stage backwards, since a stage can only draw on earlier ones.
	r, fromLine := recipe{}, 0
	bases, sources := map[string]bool{}, map[string]bool{}
	for i, s := range slices.Backward(stages) {
		name := strings.ToLower(s.name)
		runs := i == len(stages)-1 || bases[name]
		if !runs && name != "" && !sources[name] && !sources["$"] {
			continue
		}
		for _, in := range slices.Backward(s.instructions) {
			from, operands := in.split()
			switch in.verb {
			case "FROM":
				fromLine = cmp.Or(fromLine, in.line)
				from = operands[:min(1, len(operands))]
				for _, base := range from {
					bases[strings.ToLower(base)] = bases[strings.ToLower(base)] || runs
				}
			case "CMD", "ENTRYPOINT", "WORKDIR":
				if !runs {
					r.built = append(r.built, operands...)
					break
				}
				r.start = append(r.start, operands...)
				if in.verb != "WORKDIR" {
					r.startLine = cmp.Or(r.startLine, in.line)
				}
			case "COPY", "ADD":
				operands = operands[:max(0, len(operands)-1)]
				r.built = append(r.built, operands...)
				if from == nil {
					r.copied = append(r.copied, operands...)
				}
			case "RUN", "ARG":
				r.built = append(r.built, operands...)
				if slices.ContainsFunc(in.arguments, mountsContext) {
					r.copied = append(r.copied, ".")
				}
			}
			for _, source := range from {
				sources[strings.ToLower(source)] = true
				sources["$"] = sources["$"] || strings.Contains(source, "$") // a variable could name any stage
			}
		}
	}
	r.startLine = cmp.Or(r.startLine, fromLine, 1)
	return r
}

func mountsContext(flag string) bool {
	return strings.HasPrefix(flag, "--mount=") && !pattern(`type=(cache|secret|ssh|tmpfs)|from=`).MatchString(flag)
}

// split parts the stages that the instruction's flags name from its operands.
func (in instruction) split() (from, operands []string) {
	for _, argument := range in.arguments {
		if operands != nil || !strings.HasPrefix(argument, "--") {
			if argument = strings.Trim(argument, `[]",`); argument != "" {
				operands = append(operands, argument)
			}
		} else if named := pattern(`\bfrom=([^,]+)`).FindStringSubmatch(argument); named != nil {
			from = append(from, named[1])
		}
	}
	return from, operands
}

func instructionsOf(dockerfile string) []instruction {
	var all []instruction
	continued, heredoc := false, ""
	for i, line := range strings.Split(dockerfile, "\n") {
		line = strings.TrimSpace(line)
		if heredoc != "" && line == heredoc {
			heredoc, continued = "", false
			continue
		}
		if line == "" || line[0] == '#' {
			continue
		}
		words := pattern(`"[^"]*"|[^\s,\[\]"][^\s"]*`).FindAllString(strings.TrimSuffix(line, `\`), -1)
		switch {
		case continued || heredoc != "":
			last := &all[len(all)-1]
			last.arguments = append(last.arguments, words...)
		case len(words) > 0:
			all = append(all, instruction{i + 1, strings.ToUpper(words[0]), words[1:]})
		default:
			continue
		}
		continued = strings.HasSuffix(line, `\`)
		if opened := pattern(`\s<<-?["']?([A-Za-z_]\w*)`).FindStringSubmatch(line); opened != nil && heredoc == "" {
			heredoc = opened[1]
		}
	}
	return all
}

// copies reports whether the build takes a file, named from the context's root.
func (r recipe) copies(name string) bool {
	return slices.ContainsFunc(r.copied, func(source string) bool {
		source = path.Clean("./" + pattern(`\$\{[^}]*\}|\$\w+`).ReplaceAllString(source, "*"))
		for above := range upwards(name) {
			if matches, _ := path.Match(source, above); matches {
				return true
			}
		}
		return false
	})
}
