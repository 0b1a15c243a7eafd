package sdk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// A Finding is a rule that fired, and where.
type Finding struct {
	Topic  Topic
	Places []capture.Place
	// At is its line, where the rule knows one.
	At capture.Location
	// Rule is on its way out: set Topic.
	Rule string
}

// Advice is what the source adds to a finding. In its prose, backticks mark code.
type Advice struct {
	Location    capture.Location
	Explanation string
	// Fix is empty when the rule's general advice applies.
	Fix            string
	Code, Language string
}

// A remedy is a snippet, each of which a test applies to a real server.
// In its code, "..." stands for the arguments that are there already.
type remedy struct {
	// name is its heading in the docs.
	name   string
	topics []Topic
	// when is nil for a remedy that suits every construction.
	when func(facts) bool
	// since is the first version of the SDK that the code runs on.
	since     string
	fix, code string
}

const ownNames = " Put your own names in place of the `example.com` ones, or drop them; a proxy's public name belongs with the hosts."

// Advise places a finding in the source, and says why it arises there and how to fix it.
func Advise(c *capture.Capture, f Finding) Advice {
	if f.Rule != "" {
		f.Topic = TopicOfRule(f.Rule)
	}
	advice := Advice{Location: c.Source.Anchor}
	if t, ok := first(c.Source.Transports, f.concerns); ok {
		s := factsOf(t)
		s.Finding = f
		advice = s.advise()
	}
	advice.Location = cmp.Or(f.At, advice.Location)
	if c.Source.Pinned {
		advice.Location = c.Source.Anchor
	}
	return advice
}

// Describe names the SDK and its version, or is empty.
func Describe(source capture.Source) string {
	var names []string
	for _, t := range source.Transports {
		if s := factsOf(t); s.sdk.ID != "" {
			names = append(names, fmt.Sprintf("%s (%s)", s.release(), s.sdk.Language))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

func (f Finding) concerns(t capture.Transport) bool {
	if f.Topic == SDKAdvisory {
		return len(factsOf(t).advisories()) > 0
	}
	return len(f.Places) == 0 || slices.ContainsFunc(f.Places, func(p capture.Place) bool { return slices.Contains(t.Eras, p.Era) })
}

func (s facts) advise() Advice {
	if s.Topic == SDKAdvisory {
		newest := slices.MaxFunc(s.advisories(), byFix)
		return Advice{Location: s.locked(newest.pkg).Location, Fix: upgrade(newest)}
	}
	advice := Advice{Location: s.Location}
	if site, ok := s.inRole(capture.GrantsCORS); ok && s.about(CORS) {
		advice.Location, advice.Explanation = site.Location, cite(site)+" sets the CORS policy."
	}
	if site, ok := s.inRole(capture.IssuesIDs); ok && s.about(SessionIDs, UnknownSessions, SessionOwner) {
		advice.Location, advice.Explanation = site.Location, cite(site)+" sets how session ids are made."
	}
	if s.sdk.explain != nil {
		advice.Explanation = cmp.Or(s.sdk.explain(s), advice.Explanation)
	}

	closing := slices.DeleteFunc(s.advisories(), func(a advisory) bool { return !s.about(a.closes...) })
	if len(closing) > 0 {
		a := slices.MaxFunc(closing, byFix)
		advice.Fix = upgrade(a)
		advice.Explanation = cmp.Or(advice.Explanation, fmt.Sprintf("%s sets up the transport, and in %s %s %s (%s).",
			cite(s.Site), a.pkg, s.locked(a.pkg).Version, a.defect, a.id))
	}
	if r, ok := first(s.sdk.remedies, func(r remedy) bool { return s.about(r.topics...) && (r.when == nil || r.when(s)) }); ok {
		if advice.Fix != "" {
			advice.Fix += " Or, on this version: "
		}
		advice.Fix += r.fix + s.caveat(r)
		advice.Code, advice.Language = r.code, s.sdk.Language.fence()
	}
	return advice
}

func (s facts) inRole(role capture.Role) (capture.Site, bool) {
	return first(s.Around, func(site capture.Site) bool { return site.Role == role })
}

func (s facts) caveat(r remedy) string {
	const unknown = " The version of %s is unknown, since no lockfile that rampart reads fixes it"
	switch {
	case s.before(r.since):
		return fmt.Sprintf(" First upgrade %s to %s or later.", s.sdk.Title, r.since)
	case s.version() != "":
		return ""
	case r.since != "":
		return fmt.Sprintf(unknown+"; this needs %s or later.", s.sdk.Title, r.since)
	default:
		return fmt.Sprintf(unknown+".", s.sdk.Title)
	}
}

func upgrade(a advisory) string { return fmt.Sprintf("Upgrade `%s` to %s or later.", a.pkg, a.fixed) }

func byFix(a, b advisory) int { return compare(a.fixed, b.fixed) }

// fence is the language's name on a Markdown code block.
func (l Language) fence() string {
	if l == TypeScript {
		return "js"
	}
	return strings.ToLower(string(l))
}
