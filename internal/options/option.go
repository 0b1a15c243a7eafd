package options

import (
	"iter"
	"slices"
	"strings"
)

// A Command is one of the ways to run rampart. Each takes its own share of the options.
type Command uint8

// The commands.
const (
	Scan Command = 1 << iota
	Probe
	Audit
	Demo
	action

	scans    = Scan | action
	probes   = scans | Probe
	everyone = probes | Audit | Demo
)

// A kind is a way to come by the server, or a set of them.
type kind uint8

const (
	built kind = 1 << iota
	pulled
	runOnImage
	runLocally
	attached
	deployed
	// recorded is a capture or a reference server: nothing of the user's is probed.
	recorded

	contained = built | pulled | runOnImage
	started   = contained | runLocally
	nearby    = started | attached
	live      = nearby | deployed
	anyKind   = live | recorded
)

// kindOf says which target the layer names, or 0.
func kindOf(l layer) kind {
	switch {
	case l.has("url"):
		return deployed
	case l.has("container"):
		return attached
	case l.has("run") && l.has("image"):
		return runOnImage
	case l.has("run"):
		return runLocally
	case l.has("image"):
		return pulled
	case l.has("dockerfile"):
		return built
	default:
		return 0
	}
}

func (k kind) String() string {
	return map[kind]string{
		built:      "a server built from a Dockerfile",
		pulled:     "`image`",
		runOnImage: "`run` on an `image`",
		runLocally: "a local `run`",
		attached:   "`container`",
		deployed:   "a URL",
		recorded:   "a capture",
	}[k]
}

// A group is a heading of the docs.
type group string

const (
	targetGroup    group = "Target"
	accessGroup    group = "Access"
	judgementGroup group = "Judgement"
	outputGroup    group = "Output"
)

func (g group) of(options []option) []option {
	for i := range options {
		options[i].group = g
	}
	return options
}

// An option is declared once, in [declared].
type option struct {
	name  string
	group group
	// value names the argument in help. It is empty for a switch.
	value string
	help  string
	// preset is the default, spelled as a user would.
	preset string
	// env is an environment variable that can hold the value.
	env string
	// list is set for an option that takes several items.
	list bool
	// pair is what joins a key to its value when the config file gives an item as a YAML mapping.
	pair string

	commands Command
	// suits are the targets that the option means something for.
	suits kind
	// chooses is set for an option that names the target.
	chooses bool
	// fileFor are the targets for which the config file may set the option.
	fileFor kind
	// notInFile says why fileFor is empty.
	notInFile string

	set setter
}

// A setter checks one item and stores it. Its error never repeats what could be a secret.
type setter func(o *Options, it item) error

// optionsOf yields the options that a command takes.
func optionsOf(command Command) iter.Seq[option] {
	return func(yield func(option) bool) {
		for _, opt := range declared() {
			if opt.commands&command != 0 && !yield(opt) {
				return
			}
		}
	}
}

// optionNamed finds an option by its name, in any letter case.
func optionNamed(name string) (option, bool) {
	at := slices.IndexFunc(declared(), func(opt option) bool { return strings.EqualFold(opt.name, name) })
	if at < 0 {
		return option{}, false
	}
	return declared()[at], true
}

func optionNames() []string {
	var names []string
	for _, opt := range declared() {
		names = append(names, opt.name)
	}
	return names
}

// FitsInFile reports whether the config file may set an option.
func FitsInFile(name string) bool {
	opt, _ := optionNamed(name)
	return opt.fileFor != 0
}
