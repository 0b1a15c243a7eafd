package fix

import (
	"cmp"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/fix/rewrite"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/scan"
)

// maxAttempts bounds the files that are tried at each level. Each costs a build and a scan.
const maxAttempts = 3

const noListener = "Found no unguarded code that starts an HTTP server in a way that rampart can edit."

// A project is the source of the server that was scanned.
type project struct {
	rewrite.Repository
	root string
	// files could be the server's, and are in its language if that is known. The likeliest come first.
	files []string
	// guardFile is a guard that the source has already, or empty.
	guardFile string
}

func projectOf(scanned *scan.Result, target boot.Target) *project {
	c := scanned.Capture
	p := &project{root: scanned.Source.Root()}
	p.Repository = rewrite.Repository{
		FS:      os.DirFS(p.root),
		Command: strings.Join(slices.Concat(c.Server.Command, target.Args, []string{target.Run}), " "),
		Build:   rewrite.Build{Target: target.BuildTarget},
	}
	p.Build.Dockerfile, p.Build.Context = scanned.Source.Dockerfile()
	for _, name := range scanned.Source.Files(c) {
		if guard.IsFile(name) {
			p.guardFile = cmp.Or(p.guardFile, name)
		} else {
			p.files = append(p.files, name)
		}
	}
	return p
}

// A candidate is a file's proposal, or the reason why it cannot be carried out.
type candidate struct {
	rewrite.Proposal
	err error
}

// candidates yields each different proposal, the likeliest first.
// Each is worked out when it is asked for, so it builds on those that were kept.
func (p *project) candidates() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		seen := map[string]bool{}
		for _, level := range []rewrite.Level{rewrite.Listener, rewrite.App} {
			tried := 0
			for _, name := range p.files {
				if tried == maxAttempts {
					break
				}
				proposal, err := p.Propose(name, level)
				diff := proposal.Patch.Diff()
				if errors.Is(err, rewrite.ErrNoServer) || seen[diff] {
					continue
				}
				seen[diff] = true
				tried++
				if !yield(candidate{proposal, err}) {
					return
				}
			}
		}
	}
}

func (p *project) proposeFirst(result *Result) {
	result.Reasons = []string{noListener}
	for c := range p.candidates() {
		if c.err == nil {
			result.Outcome, result.Patch, result.Reasons = Proposed, c.Patch, nil
			return
		}
		result.Reasons = []string{sentence(c.err)}
	}
}

func (p *project) language() guard.Language {
	if len(p.files) == 0 {
		return ""
	}
	return p.Language(p.files[0])
}

func sentence(err error) string { return err.Error() + "." }

// unguarded names the listeners that are left, such as that of a transport which the scan did not run.
func (p *project) unguarded() []string {
	const most = 3
	var places []string
	for _, name := range p.files {
		if proposal, err := p.Propose(name, rewrite.Listener); err == nil {
			places = append(places, inert.Quote(proposal.Location.String()))
		}
		if len(places) == most {
			break
		}
	}
	if places == nil {
		return nil
	}
	return []string{"Other code may start a server too, and was left as it is: " + strings.Join(places, ", ") +
		". If it offers MCP under other settings, run `rampart fix` again with those."}
}
