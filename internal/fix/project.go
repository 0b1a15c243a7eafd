package fix

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/fix/rewrite"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxAttempts bounds the files that are tried at each level. Each costs a build and a scan.
const maxAttempts = 3

const noListener = "Found no unguarded code that starts an HTTP server in a way that rampart can edit."

// A project is the source of the server that was scanned.
type project struct {
	rewrite.Repository
	root string
	// files could be the server's, and are in its language if that is known. The likeliest come first.
	files []source.File
	// transport is the file that builds the MCP transport, or empty.
	transport string
	// guardFile is a guard that the source has already, or empty.
	guardFile string
}

func openProject(o options.Options, c *capture.Capture) (*project, error) {
	opened, err := scan.OpenSource(o)
	if err != nil {
		return nil, err
	}
	root, files := opened.Files()
	p := &project{root: root, files: files}
	p.Repository = rewrite.Repository{
		FS:      os.DirFS(root),
		Command: strings.Join(slices.Concat(c.Server.Command, o.Target.Args, []string{o.Target.Run}), " "),
		Build:   rewrite.Build{Target: o.Target.BuildTarget},
	}
	p.Build.Dockerfile, p.Build.Context = opened.Dockerfile()
	if syntax.LanguageOf(c.Source.Anchor.Path) != "" {
		p.transport = c.Source.Anchor.Path
	}
	for _, f := range files {
		if rewrite.IsGuard(f.Path) {
			p.guardFile = f.Path
		}
	}
	p.rank()
	return p, nil
}

func (p *project) rank() {
	language := syntax.LanguageOf(p.transport)
	p.files = slices.DeleteFunc(p.files, func(f source.File) bool {
		return rewrite.IsGuard(f.Path) || language != "" && f.Language != language
	})
	likelihood := func(f source.File) int {
		const reached = 1 << 10 // more than the depth of any folder
		shared := sharedDepth(f.Path, p.transport)
		if f.Imported || f.Path == p.transport || strings.Contains(p.Command, f.Path) {
			return reached + shared
		}
		return shared
	}
	slices.SortStableFunc(p.files, func(a, b source.File) int { return cmp.Compare(likelihood(b), likelihood(a)) })
}

// sharedDepth counts the leading elements that two paths have in common.
func sharedDepth(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	depth := 0
	for depth < min(len(first), len(second)) && first[depth] == second[depth] {
		depth++
	}
	return depth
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
			for _, f := range p.files {
				if tried == maxAttempts {
					break
				}
				proposal, err := p.Propose(f.Path, level)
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
	return p.Language(p.files[0].Path)
}

func (p *project) read(name string) []byte {
	data, _ := fs.ReadFile(p, name) // What cannot be read holds nothing of interest.
	return data
}

func sentence(err error) string { return err.Error() + "." }

// unguarded names the listeners that are left, such as that of a transport which the scan did not run.
func (p *project) unguarded() []string {
	const most = 3
	var places []string
	for _, f := range p.files {
		if proposal, err := p.Propose(f.Path, rewrite.Listener); err == nil && len(places) < most {
			places = append(places, inert.Quote(proposal.Location.String()))
		}
	}
	if places == nil {
		return nil
	}
	return []string{"Other code may start a server too, and was left as it is: " + strings.Join(places, ", ") +
		". If it offers MCP under other settings, run `rampart fix` again with those."}
}
