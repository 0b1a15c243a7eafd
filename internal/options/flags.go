package options

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/workspace"
)

// A Binding collects what a command's flags were given.
type Binding struct {
	command Command
	given   layer
}

// Bind adds the command's options to flags.
func Bind(flags *pflag.FlagSet, command Command) *Binding {
	b := &Binding{command, layer{}}
	flags.SortFlags = false
	for opt := range optionsOf(command) {
		usage := strings.ReplaceAll(opt.help, "`", "") // pflag would take a code span for the argument's name
		if opt.list {
			usage += " (repeatable)"
		}
		if opt.env != "" {
			usage += " (or $" + opt.env + ")"
		}
		flag := flags.VarPF(flagValue{opt, b.given}, opt.name, "", usage)
		if opt.value == "" {
			flag.NoOptDefVal = "true"
		}
	}
	return b
}

// Resolve checks the flags and fills in the rest from the environment, the config file and the defaults.
// After an error, the options are good only for finding the output files.
func (b *Binding) Resolve(folder string, getenv func(string) string) (Options, error) {
	// Git, too, looks for the repository from where the folder really is.
	folder, err := workspace.Real(folder)
	if err != nil {
		return Options{}, err
	}
	o := Options{Folder: folder, Workspace: folder}
	err = resolve(&o, b.command, b.given, getenv)
	return o, cmp.Or(b.checkTarget(), err, checkOutputFiles(&o))
}

// checkTarget keeps an unset shell variable from turning into a scan of some other server.
func (b *Binding) checkTarget() error {
	for _, opt := range declared() {
		if items, named := b.given[opt.name]; opt.chooses && named && len(items) == 0 {
			return fmt.Errorf("%s: is empty", opt.name)
		}
	}
	return nil
}

// Given returns the flags as they were typed, in the order in which the options are declared.
func (b *Binding) Given() []capture.Setting {
	var settings []capture.Setting
	for opt := range optionsOf(b.command) {
		settings = append(settings, opt.settings(b.given[opt.name])...)
	}
	return settings
}

// flagValue only collects. It never fails, because pflag repeats a bad value, which may be a secret.
type flagValue struct {
	option option
	given  layer
}

func (v flagValue) Set(text string) error {
	name := v.option.name
	if !v.option.list {
		delete(v.given, name)
	}
	v.given[name] = append(v.given[name], single(text, 0)...)
	return nil
}

func (v flagValue) String() string { return v.option.preset }

func (v flagValue) Type() string {
	if v.option.value == "" {
		return "bool"
	}
	return v.option.value
}
