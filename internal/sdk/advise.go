package sdk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A Finding is a rule that fired, and where.
type Finding struct {
	Topic  Topic
	Places []capture.Place
	// At is its line, where the rule knows one.
	At capture.Location
}

// Advice is what the source adds to a finding. In its prose, backticks mark code.
type Advice struct {
	Location    capture.Location
	Explanation string
	// Fix is empty when the rule's general advice applies.
	Fix            string
	Code, Language string
}

// A remedy is a snippet, each of which a test applies to a real server as it is printed.
type remedy struct {
	// name is its heading in the docs.
	name   string
	topics []Topic
	// when is nil for a remedy that suits every construction.
	when func(facts) bool
	// since is the first version of the SDK that the code runs on.
	since     string
	fix, code string
	// typed takes the place of code in a TypeScript file, where that needs types.
	typed string
	// guard is set, in place of fix and code, for the guard that the fix command adds.
	guard *guardUse
}

// Advise places a finding in the source, and says why it arises there and how to fix it.
func Advise(c *capture.Capture, f Finding) Advice {
	advice := Advice{Location: c.Source.Anchor}
	if t, ok := f.transportIn(c.Source); ok {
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

// Describe names the SDK, its version and where that was read, or is empty.
func Describe(source capture.Source) string {
	var names []string
	for _, t := range source.Transports {
		s := factsOf(t)
		if s.sdk.ID == "" {
			continue
		}
		details := string(s.sdk.Language)
		if from := versionSource(s.locked(s.sdk.Package)); from != "" {
			details += ", " + from
		}
		name := fmt.Sprintf("%s (%s)", s.release(), details)
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// transportIn finds the first transport that serves one of the finding's places.
func (f Finding) transportIn(source capture.Source) (capture.Transport, bool) {
	if f.Topic == SDKAdvisory {
		return first(source.Transports, func(t capture.Transport) bool { return len(factsOf(t).advisories()) > 0 })
	}
	return first(source.Transports, func(t capture.Transport) bool {
		return len(f.Places) == 0 || slices.ContainsFunc(f.Places, func(p capture.Place) bool {
			return slices.Contains(t.Eras, p.Era) && (t.Routes == nil || slices.Contains(t.Routes, p.Route))
		})
	})
}

// rolesOf lists the roles of the sites that a topic's findings go to, in order of preference.
func rolesOf(topic Topic) []capture.Role {
	switch topic {
	case CORS:
		return []capture.Role{capture.GrantsCORS}
	case SessionIDs, UnknownSessions, SessionOwner:
		return []capture.Role{capture.IssuesIDs}
	case Authentication:
		return []capture.Role{capture.Authenticates}
	case TokenValidation, Audience:
		return []capture.Role{capture.VerifiesTokens, capture.Authenticates}
	case AuthorizationServer:
		return []capture.Role{capture.AuthorizesClients, capture.VerifiesTokens, capture.Authenticates}
	case BodyParsing, BodySize:
		return []capture.Role{capture.ParsesBodies}
	case ErrorPages:
		return []capture.Role{capture.HandlesErrors}
	default:
		return nil
	}
}

// purposeOf completes a sentence about a site.
func purposeOf(role capture.Role) string {
	switch role {
	case capture.GrantsCORS:
		return "sets the CORS policy"
	case capture.IssuesIDs:
		return "sets how session ids are made"
	case capture.Authenticates:
		return "is part of the check for a token"
	case capture.VerifiesTokens:
		return "verifies tokens"
	case capture.AuthorizesClients:
		return "sets up the authorization server"
	case capture.ParsesBodies:
		return "reads request bodies"
	case capture.HandlesErrors:
		return "makes the replies to errors"
	}
	return ""
}

func (s facts) advise() Advice {
	if s.Topic == SDKAdvisory {
		return s.adviseUpgrades()
	}
	if s.Topic == Route {
		return Advice{Location: s.Location}
	}
	advice := Advice{Location: s.Location}
	if site, ok := s.inRole(rolesOf(s.Topic)...); ok {
		advice.Location, advice.Explanation = site.Location, cite(site)+" "+purposeOf(site.Role)+"."
	}
	if s.sdk.explain != nil {
		advice.Explanation = cmp.Or(s.sdk.explain(s), advice.Explanation)
	}
	if a, ok := s.cause(); ok {
		advice.Fix = s.upgrade(a.pkg)
		advice.Explanation = cmp.Or(advice.Explanation, fmt.Sprintf("%s sets up the transport, and in %s %s %s (%s).",
			cite(s.Site), a.pkg, s.locked(a.pkg).Version, a.defect, a.id))
	}
	if r, ok := first(s.sdk.remedies, s.suits); ok {
		fix, code := r.writtenFor(s)
		if advice.Fix != "" {
			advice.Fix += " Or, on this version: "
		}
		advice.Fix += fix + s.caveat(r)
		advice.Code, advice.Language = code, fence(s.sdk.Language, syntax.IsTyped(s.Path))
	}
	if s.Probable && advice.Location == s.Location {
		doubt := "The source builds several transports, and the one that answered is probably at " +
			inert.Quote(advice.Location.String()) + "."
		advice.Explanation = strings.TrimSpace(doubt + " " + advice.Explanation)
	}
	return advice
}

func (s facts) suits(r remedy) bool { return s.about(r.topics...) && (r.when == nil || r.when(s)) }

func (r remedy) writtenFor(s facts) (fix, code string) {
	switch {
	case r.guard != nil:
		return r.guard.writtenIn(guard.LanguageOf(s.Path, s.CommonJS))
	case syntax.IsTyped(s.Path):
		return r.fix, cmp.Or(r.typed, r.code)
	}
	return r.fix, r.code
}

func (s facts) caveat(r remedy) string {
	switch {
	case s.before(r.since):
		return fmt.Sprintf(" First upgrade %s to %s or later.", s.sdk.Title, s.upgradeTarget(s.sdk.Package))
	case r.since != "" && s.version() == "":
		return fmt.Sprintf(" This needs %s %s or later.", s.sdk.Title, r.since)
	}
	return ""
}

// fence is a language's name on a Markdown code block.
func fence(language syntax.Language, typed bool) string {
	switch {
	case typed:
		return "ts"
	case language == syntax.TypeScript:
		return "js"
	}
	return strings.ToLower(string(language))
}
