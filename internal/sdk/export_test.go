package sdk

import "slices"

// A Snippet is a remedy as the tests see it.
type Snippet struct {
	Name, Fix, Code, Since, Language string
	Topics                           []Topic
	SDKs                             []string
}

// Snippets lists each remedy once, with the SDKs that it is shown for.
func Snippets() []Snippet {
	var all []Snippet
	for _, s := range All() {
		for _, r := range s.remedies {
			at := slices.IndexFunc(all, func(other Snippet) bool { return other.Name == r.name })
			if at < 0 {
				at, all = len(all), append(all, Snippet{r.name, r.fix, r.code, r.since, s.Language.fence(), r.topics, nil})
			}
			if !slices.Contains(all[at].SDKs, s.Title) {
				all[at].SDKs = append(all[at].SDKs, s.Title)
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
