package options

import "slices"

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

// An option is declared once, in [declared].
type option struct {
	name string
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

// An item is one value that a user gave.
type item struct {
	text string
	// line is where the config file has it, and 0 when it came from elsewhere.
	line int
	// element is set for an element of a YAML sequence, which is not split further.
	element bool
	// literal is set for a pair of a YAML mapping, whose quotes and comment YAML has already taken off.
	literal bool
	in      places
}

func (it item) fromFile() bool { return it.line > 0 }

// A layer holds what one source, such as the flags, gave for each option.
type layer map[string][]item

func (l layer) has(name string) bool { return len(l[name]) > 0 }

type group struct {
	title   string
	options []option
}

func all() []option {
	var options []option
	for _, g := range declared() {
		options = append(options, g.options...)
	}
	return options
}

func optionsOf(command Command) []option {
	return slices.DeleteFunc(all(), func(opt option) bool { return opt.commands&command == 0 })
}
