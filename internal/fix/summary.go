package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/rules"
)

// Summary says what happened and what to do next, in paragraphs. The first is the verdict.
func (r *Result) Summary() []string {
	before := r.Before.Report
	switch r.Outcome {
	case Fixed:
		return r.fixedSummary()
	case Proposed:
		return []string{
			"Nothing was changed, and the patch is not proven. " +
				"Without `--diff`, fix applies it, scans again, and keeps it if it works.",
			guard.WhoNeedsListing,
		}
	case NotNeeded:
		verdict := "Nothing to fix: the scan found no fault in the Host and Origin checks. " + report.Grade(before) + "."
		return append([]string{verdict}, remaining(before)...)
	case OldBuild:
		verdict := "Nothing to fix: the source has the guard, and the server had started from an older build. " +
			"Built again: " + report.Grade(r.After.Report) + "."
		return append([]string{verdict}, r.Notes...)
	case Undecided:
		const verdict = "Nothing was changed: the scan was incomplete, so it is not known whether the guard is needed."
		return append([]string{verdict}, before.Incomplete...)
	case HasAllowlist:
		return []string{
			"Not fixed: the server has an allowlist of its own, so no second one was added.",
			"It reads " + r.allowlistNames() + ", but the scan found " + ids(toClose(before)) + ".",
			"Turn that check on, and pass the setting to rampart with `--env` or `--args`. If findings remain, " +
				"extend it to both Host and Origin, on every route. `rampart scan --verbose` shows the requests that got through.",
		}
	default:
		return append([]string{"Not fixed. The source is as it was."}, r.Reasons...)
	}
}

func (r *Result) fixedSummary() []string {
	before, after := r.Before.Report, r.After.Report
	gone := slices.DeleteFunc(slices.Clone(before.Findings), func(f audit.Finding) bool {
		return f.Severity == rules.Info || after.Rules[f.Rule].Status == rules.Fail
	})
	paragraphs := []string{
		fmt.Sprintf("Fixed. Before: %s. After: %s.", report.Grade(before), report.Grade(after)),
		"Gone: " + ids(gone) + ". A normal client still works, and nothing is worse.",
	}
	listing := "Before you deploy: " + guard.WhoNeedsListing
	if len(r.Allowlists) > 0 {
		listing += " That includes those in the server's own " + r.allowlistNames() + ", which did not keep web pages out."
	}
	return slices.Concat(paragraphs, gaps(after), remaining(after), []string{listing}, r.Notes)
}

// gaps says why a scan has no grade, if it has none.
func gaps(r *audit.Report) []string {
	if len(r.Incomplete) == 0 {
		return nil
	}
	return []string{"The scan was incomplete, before the change as well. " + strings.Join(r.Incomplete, " ")}
}

func remaining(r *audit.Report) []string {
	left := slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return !f.OpensAlert() })
	if len(left) == 0 {
		return nil
	}
	return []string{"Still to fix by hand: " + ids(left) + ". `rampart scan` says how."}
}

func (r *Result) allowlistNames() string {
	var names []string
	for _, a := range r.Allowlists {
		names = append(names, fmt.Sprintf("%s (%s)", inert.Quote(a.Name), inert.Quote(a.Location.String())))
	}
	return strings.Join(names, " and ")
}

// ManualSteps says how to add the guard by hand. It is empty unless the outcome is NotFixed.
func (r *Result) ManualSteps() string {
	if r.Outcome != NotFixed {
		return ""
	}
	if r.Language == "" {
		return "rampart has guards for Go, TypeScript, JavaScript and Python. For this server, see `rampart scan --verbose`.\n"
	}
	g := guard.For(r.Language)
	const steps = "To add the guard by hand:\n\n1. Save this as %s:\n\n%s\n2. Put it in front of the whole server:\n\n%s\n\n" +
		"3. Build the server, and run `rampart scan`.\n"
	return fmt.Sprintf(steps, g.Path, g.Source, g.Usage)
}
