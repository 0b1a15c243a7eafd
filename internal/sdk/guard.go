package sdk

import (
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/guard"
)

// A guardUse is one way to put the guard in front of a server.
type guardUse struct {
	// export is what is imported from the guard's file, where that is not what its own usage shows.
	export string
	// where completes "and ...", and line is the code.
	where, line string
}

func guardRemedy(name string, when func(facts) bool, use guardUse) remedy {
	return remedy{name: "Host and Origin, " + name, topics: guardTopics, when: when, guard: &use}
}

func (u guardUse) writtenIn(language guard.Language) (fix, code string) {
	file := guard.For(language)
	imported, _, _ := strings.Cut(file.Usage, "\n")
	if u.export != "" {
		imported = strings.NewReplacer("guardServer", u.export, "HostGuard", u.export).Replace(imported)
	}
	const steps = "Add a Host and Origin guard. `rampart fix` does that, and keeps it only if a new scan proves it." +
		" To do it by hand, save the code as `%s`, add `%s`, and %s: `%s`. %s"
	fix = fmt.Sprintf(steps, file.Path, imported, u.where, u.line, guard.WhoNeedsListing)
	return fix, strings.TrimSuffix(file.Source, "\n")
}
