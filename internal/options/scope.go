package options

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/workspace"
)

// chooseWorkspace moves the workspace to the folder that the file describes, and returns what was given.
// A Dockerfile of the current folder that the file does not name counts as given, and keeps the workspace there.
func (c config) chooseWorkspace(o *Options, given layer) layer {
	if c.path == "" || c.in.base == o.Folder {
		return given
	}
	withOwn := maps.Clone(given)
	withOwn["dockerfile"] = single("Dockerfile", 0)
	_, err := os.Stat(filepath.Join(o.Folder, "Dockerfile"))
	_, isBelow := workspace.Rel(c.in.base, o.Folder)
	if err == nil && isBelow && !c.namesSame("dockerfile", withOwn, o.Folder) {
		return withOwn
	}
	o.Workspace = c.in.base
	return given
}

// namesSame reports whether the file and the user, who is in folder, gave an option the same value.
func (c config) namesSame(option string, given layer, folder string) bool {
	return slices.EqualFunc(given[option], c.values[option], func(users, files item) bool {
		if option == "dockerfile" {
			return workspace.Abs(folder, users.text) == workspace.Abs(c.in.base, files.text)
		}
		return users.text == files.text
	})
}

// describe names the file as a reader of the repository would.
func (c config) describe(checkouts []string) Config {
	if c.path == "" {
		return Config{}
	}
	described := Config{Path: c.path, Name: c.name}
	if c.values.has("baseline") {
		described.Baseline = workspace.Abs(c.in.base, withSlashes(c.values["baseline"][0].text))
	}
	for _, checkout := range checkouts {
		if name, inside := workspace.Rel(checkout, c.path); inside {
			described.Name = name
			break
		}
	}
	return described
}

// describesServer reports whether the option has a say in what is scanned, or in how it is reached.
func (opt option) describesServer() bool { return opt.group == targetGroup || opt.group == accessGroup }

func (opt option) settings(items []item) []capture.Setting {
	var settings []capture.Setting
	for _, it := range items {
		settings = append(settings, capture.Setting{Option: opt.name, Value: it.text})
	}
	return settings
}

// narrowTo drops the keys that have no say over a target chosen elsewhere, and returns a note that names them.
func (c config) narrowTo(target kind, command Command, given layer, folder string) []string {
	namesAnother := kindOf(c.values) != 0 && slices.ContainsFunc(declared(), func(opt option) bool {
		return opt.chooses && !c.namesSame(opt.name, given, folder)
	})
	isAboutOwnServer := func(opt option) bool {
		// What the file says of its own server is no guide to one that is deployed: then only the gate is shared.
		isGate := opt.group == judgementGroup && opt.name != "deployment"
		return opt.group == targetGroup || opt.name == "token-command" || target == deployed && !isGate
	}
	var dropped []string
	for opt := range optionsOf(command) {
		applies := opt.fileFor&target != 0 && (!namesAnother || !isAboutOwnServer(opt))
		if applies || !c.values.has(opt.name) {
			continue
		}
		if !given.has(opt.name) {
			dropped = append(dropped, "`"+opt.name+"`")
		}
		delete(c.values, opt.name)
	}
	if dropped == nil {
		return nil
	}
	const note = "These settings in %s were not used, because the server was chosen another way: %s."
	return []string{fmt.Sprintf(note, quote(c.name), strings.Join(dropped, ", "))}
}
