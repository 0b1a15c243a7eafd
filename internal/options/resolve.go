package options

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/placeholder"
)

// resolve fills o from what was given, then the environment, then the config file, then the presets.
// It goes on after a mistake, so that all are named at once and o still says where results go.
func resolve(o *Options, command Command, given layer, getenv func(string) string) error {
	var file config
	var fileErr error
	if command != Demo {
		o.Checkouts = checkoutsOf(o, given)
		file, fileErr = findConfig(o, given)
	}
	if command&scans != 0 && kindOf(given) == 0 {
		given = file.chooseWorkspace(o, given)
	}
	o.Config = file.describe(o.Checkouts)
	target, targetErr := chooseTarget(o, command, given, file)

	mistakes := []error{fileErr, targetErr}
	for opt := range optionsOf(command) {
		items := opt.winningItems(given, getenv, file)
		mistakes = append(mistakes, opt.apply(o, items, target, file))
		if len(items) > 0 && items[0].fromFile() && opt.describesServer() {
			o.Config.Settings = append(o.Config.Settings, opt.settings(items)...)
		}
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	return settleTokens(o)
}

// chooseTarget settles the kind of target, and takes out of the file the keys that have no say over it.
func chooseTarget(o *Options, command Command, given layer, file config) (kind, error) {
	var err error
	if kindOf(file.values) == runLocally {
		const reason = "in this file, `run` needs an `image`: the file may not start a process on your machine"
		err = file.errorAt(file.values["run"][0].line, reason)
		delete(file.values, "run")
	}
	target := cmp.Or(map[Command]kind{Probe: deployed, Audit: recorded, Demo: recorded}[command], kindOf(given))
	if target == 0 {
		return cmp.Or(kindOf(file.values), built), err
	}
	o.Notes = append(o.Notes, file.narrowTo(target, command, given, o.Folder)...)
	if target == runLocally && command == action {
		err = errors.New("`run` needs an `image` to run on, such as node:22 or python:3.13")
	}
	return target, err
}

func (opt option) winningItems(given layer, getenv func(string) string, file config) []item {
	items, named := given[opt.name]
	if len(items) == 0 && opt.env != "" {
		items = single(getenv(opt.env), 0)
	}
	// An empty flag turns the file's value off.
	if len(items) == 0 && !named {
		items = file.values[opt.name]
	}
	if len(items) == 0 {
		items = single(opt.preset, 0)
	}
	return items
}

func (opt option) apply(o *Options, items []item, target kind, file config) error {
	for i, it := range items {
		it.in = places{base: o.Folder, limit: o.Folder}
		if it.fromFile() {
			it.in = file.in
		}
		it.in.workspace = o.Workspace
		var err error
		if opt.suits&target == 0 {
			err = fmt.Errorf("does not go with %s", target)
		} else {
			err = opt.set(o, it)
		}
		switch {
		case err == nil:
		case it.fromFile():
			return file.errorAt(it.line, "%s: %w", opt.name, err)
		case len(items) > 1:
			return fmt.Errorf("%s, item %d: %w", opt.name, i+1, err)
		default:
			return fmt.Errorf("%s: %w", opt.name, err)
		}
	}
	return nil
}

func settleTokens(o *Options) error {
	access := &o.Access
	if access.TokenHeader == "" {
		access.Token, access.SecondToken = withoutScheme(access.Token), withoutScheme(access.SecondToken)
	}
	switch {
	case access.SecondToken == "":
		return nil
	case access.SecondToken == access.Token:
		return errors.New("second-token: is the same as `token`; it must be another caller's")
	case access.Token == "" && access.TokenCommand == "" && !mayHavePlaceholder(o.Target):
		return errors.New("second-token: needs `token` too")
	default:
		return nil
	}
}

// withoutScheme forgives a token that was pasted with its "Bearer".
func withoutScheme(token string) string {
	if scheme, rest, ok := strings.Cut(token, " "); ok && strings.EqualFold(scheme, "bearer") {
		return strings.TrimSpace(rest)
	}
	return token
}

// mayHavePlaceholder does not read the files, whose text can hold one too.
func mayHavePlaceholder(t Target) bool {
	return len(t.Files) > 0 || placeholder.In(t.Run) || slices.ContainsFunc(t.Args, placeholder.In) ||
		slices.ContainsFunc(t.Env, func(v Variable) bool { return placeholder.In(v.Value) })
}
