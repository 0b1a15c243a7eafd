package options

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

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
	for _, opt := range optionsOf(command) {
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
func (b *Binding) Resolve(folder string, getenv func(string) string) (Options, error) {
	for _, opt := range targetOptions() {
		// An unset shell variable must not turn into a scan of some other server.
		if items, named := b.given[opt.name]; opt.chooses && named && len(items) == 0 {
			return Options{}, fmt.Errorf("%s: is empty", opt.name)
		}
	}
	// Git, too, looks for the repository from where the folder really is.
	folder, err := workspace.Real(folder)
	if err != nil {
		return Options{}, err
	}
	o := Options{Folder: folder, Workspace: folder}
	if err := resolve(&o, b.command, b.given, getenv); err != nil {
		return Options{}, err
	}
	return o, checkOutputFiles(&o)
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
