package options

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/placeholder"
)

// split turns the text of an input or of a YAML scalar into items. line is where it starts in the config file, or 0.
func (opt option) split(text string, line int) []item {
	// A quoted word may span lines, so args is split by its own parser.
	if !opt.list || opt.name == "args" {
		return single(text, line)
	}
	if opt.pair == "=" {
		return splitVariables(text, line)
	}
	var items []item
	for row := range strings.Lines(text) {
		if !isComment(row) {
			items = append(items, single(row, line)...)
		}
		if line > 0 {
			line++
		}
	}
	return items
}

func isComment(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "#") }

func single(text string, line int) []item {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	return []item{{text: text, line: line}}
}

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

// resolve fills o from what was given, then the environment, then the config file, then the presets.
func resolve(o *Options, command Command, given layer, getenv func(string) string) error {
	var file config
	if command != Demo {
		var err error
		o.Checkouts = checkoutsOf(o, given)
		if file, err = findConfig(o, given); err != nil {
			return err
		}
	}
	if command&scans != 0 && kindOf(given) == 0 {
		given = file.chooseWorkspace(o, given)
	}
	if kindOf(file.values) == runLocally {
		return file.errorAt(file.values["run"][0].line, "in this file, `run` needs an `image`: the file may not start a process on your machine")
	}
	target := cmp.Or(map[Command]kind{Probe: deployed, Audit: recorded, Demo: recorded}[command], kindOf(given))
	if target != 0 {
		o.Notes = append(o.Notes, file.narrowTo(target, command, given, o.Folder)...)
	}
	target = cmp.Or(target, kindOf(file.values), built)
	if target == runLocally && command == action {
		return errors.New("`run` needs an `image` to run on, such as node:22 or python:3.13")
	}

	for _, opt := range optionsOf(command) {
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
		if err := opt.apply(o, items, target, file); err != nil {
			return err
		}
		if len(items) > 0 && items[0].fromFile() && opt.describesServer() {
			o.Config.Settings = append(o.Config.Settings, opt.settings(items)...)
		}
	}
	o.Config.Path, o.Config.Name = file.path, file.nameIn(o.Checkouts)
	return settleTokens(o)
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
	case access.Token == "" && access.TokenCommand == "" && !hasPlaceholder(o.Target):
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

func hasPlaceholder(t Target) bool {
	return placeholder.In(t.Run) || slices.ContainsFunc(t.Args, placeholder.In) ||
		slices.ContainsFunc(t.Env, func(v Variable) bool { return placeholder.In(v.Value) })
}
