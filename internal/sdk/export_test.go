package sdk

import "slices"

// A Snippet is a remedy as the tests see it.
type Snippet struct {
	Name, Fix, Code, Typed, Language string
	// Where and Line are set, in place of Code, for a use of the guard.
	Where, Line string
	Topics      []Topic
	SDKs        []string
}

// Snippets lists each remedy once, with the SDKs that it is shown for and the first version of each that it runs on.
func Snippets() []Snippet {
	var all []Snippet
	for _, s := range All() {
		for _, r := range s.remedies {
			at := slices.IndexFunc(all, func(other Snippet) bool { return other.Name == r.name })
			if at < 0 {
				at = len(all)
				all = append(all, Snippet{
					Name: r.name, Fix: r.fix, Code: r.code, Typed: r.typed, Topics: r.topics,
					Language: fence(s.Language, false),
				})
			}
			if r.guard != nil {
				all[at].Where, all[at].Line = r.guard.where, r.guard.line
			}
			title := s.Title
			if r.since != "" {
				title += " " + r.since + " or later"
			}
			if !slices.Contains(all[at].SDKs, title) {
				all[at].SDKs = append(all[at].SDKs, title)
			}
		}
	}
	return all
}

// AdvisoryRows lists each advisory once: id, package, first version, fixed version and defect.
func AdvisoryRows() [][5]string {
	var rows [][5]string
	for _, s := range All() {
		for _, a := range s.advisories {
			if row := [5]string{a.id, a.pkg, a.from, a.fixed, a.defect}; !slices.Contains(rows, row) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}
