package source

import (
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A file is what one source file holds of interest.
type file struct {
	path string
	// imports holds the ids of the SDKs that it uses.
	imports []string
	sites   []site
	// mayRoute is set when it could register routes.
	mayRoute bool
	// variables are the names in it that look like OAuth settings.
	variables []string
}

// A site is a marker's match. Whether its SDK is in use may depend on other files.
type site struct {
	capture.Site
	sdk    *sdk.SDK
	marker int
	offset int
}

func (s site) serves(era capture.Era) bool { return s.sdk.Markers[s.marker].Serves(era) }

// keywords holds, for each language, the words by which its SDKs are imported and the names of their markers.
var keywords = sync.OnceValue(func() map[syntax.Language]*syntax.Keywords {
	words := map[syntax.Language][]string{}
	for _, s := range sdk.All() {
		words[s.Language] = append(words[s.Language], s.Imports...)
		for _, m := range s.Markers {
			words[s.Language] = append(words[s.Language], m.Name)
		}
	}
	all := map[syntax.Language]*syntax.Keywords{}
	for language := range words {
		all[language] = syntax.NewKeywords(words[language]...)
	}
	return all
})

// examine parses only a file that has a keyword.
func examine(path string, data []byte) file {
	language := syntax.LanguageOf(path)
	f := file{path: path, mayRoute: routes.MayRegister(path, data), variables: variablesInSource(language, data)}
	present := keywords()[language].In(data)
	if len(present) == 0 {
		return f
	}
	parsed, all := code.Parse(path, data), sdk.All()
	for i, s := range all {
		if s.Language != language {
			continue
		}
		imports := keep(s.Imports, func(word string) bool { return slices.Contains(present, word) })
		imported := syntax.Mentions(parsed.Code, imports...)
		if imported {
			f.imports = append(f.imports, s.ID)
		}
		for rank, m := range s.Markers {
			if m.NeedsImport && !imported || !slices.Contains(present, m.Name) {
				continue
			}
			for _, found := range sitesOf(m, parsed) {
				found.sdk, found.marker = &all[i], rank
				f.sites = append(f.sites, found)
			}
		}
	}
	return f
}
