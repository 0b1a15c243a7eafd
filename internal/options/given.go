package options

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// Given returns the flags as they were typed, in the order in which the options are declared.
func (b *Binding) Given() []capture.Setting {
	var settings []capture.Setting
	for _, opt := range optionsOf(b.command) {
		for _, it := range b.given[opt.name] {
			settings = append(settings, capture.Setting{Option: opt.name, Value: it.text})
		}
	}
	return settings
}

// FitsInFile reports whether the config file may set an option.
func FitsInFile(name string) bool {
	return slices.ContainsFunc(all(), func(opt option) bool { return opt.name == name && opt.fileFor != 0 })
}
