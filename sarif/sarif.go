// Package sarif writes SARIF 2.1.0 that GitHub code scanning accepts.
//
// Code scanning asks for more than the schema does, and answers a breach by rejecting the whole
// upload, long after the tool has exited. [Log.Encode] either meets every such demand or says which it cannot.
package sarif

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"
)

// Code scanning's limits.
const (
	maxDescription = 1024
	maxTags        = 20
	maxResults     = 25000
)

// A Log is one run of one tool. With no Results it closes the alerts of the run before it,
// so never encode a run that did not finish.
type Log struct {
	Tool Tool
	// Category keeps this run's alerts apart from those of the tool's other runs on the same commit.
	Category string
	Rules    []Rule
	Results  []Result
}

// A Tool is the program that found the results.
type Tool struct{ Name, Version, URL string }

// A Rule is a kind of result.
type Rule struct {
	ID          string
	Title       string
	Description string
	// Help is plain text. HelpMarkdown, if set, is shown in its place.
	Help         string
	HelpMarkdown string
	HelpURL      string
	// Severity belongs to the rule, because code scanning reads none from a result.
	Severity Severity
	CWEs     []int
	Tags     []string
}

// A Result becomes one alert.
type Result struct {
	RuleID string
	// Message is written so that SARIF finds no link or placeholder in it. Code scanning also reads it as Markdown.
	Message string
	// Path is relative to the repository's root, with forward slashes.
	Path string
	Line int
	// Identity tells apart the results of one rule in one file, and may be empty if there is only one.
	// The alert lives for as long as it stays the same, wherever the line moves.
	Identity string
}

// Severity is one of code scanning's four security bands.
type Severity int

// The severities.
const (
	Low Severity = iota + 1
	Medium
	High
	Critical
)

// band gives a score well inside the severity's range, and the matching SARIF level.
func (s Severity) band() (score, level string) {
	switch s {
	case Low:
		return "2.0", "note"
	case Medium:
		return "5.5", "warning"
	case High:
		return "8.0", "error"
	case Critical:
		return "9.5", "error"
	default:
		return "", ""
	}
}

// Encode returns the log as JSON. The same log always gives the same bytes.
func (l Log) Encode() ([]byte, error) {
	if l.Tool.Name == "" {
		return nil, errors.New("sarif: the tool has no name")
	}
	if max(len(l.Rules), len(l.Results)) > maxResults {
		return nil, fmt.Errorf("sarif: more than %d rules or results", maxResults)
	}
	driver := gosarif.NewDriver(l.Tool.Name)
	driver.Version, driver.InformationURI = optional(l.Tool.Version), optional(l.Tool.URL)
	run := gosarif.NewRun(*gosarif.NewTool(driver))
	if l.Category != "" {
		// What follows the last slash is taken for the run's own id.
		run.WithAutomationDetails(gosarif.NewRunAutomationDetails().WithID(strings.TrimSuffix(l.Category, "/") + "/"))
	}

	indexes := map[string]int{}
	for i, rule := range l.Rules {
		descriptor, err := rule.descriptor()
		if _, twice := indexes[rule.ID]; twice {
			err = errors.New("declared twice")
		}
		if err != nil {
			return nil, fmt.Errorf("sarif: rule %q: %w", rule.ID, err)
		}
		indexes[rule.ID] = i
		driver.Rules = append(driver.Rules, descriptor)
	}
	occurrences := map[string]int{}
	for _, result := range l.Results {
		index, declared := indexes[result.RuleID]
		if !declared {
			return nil, fmt.Errorf("sarif: a result names the undeclared rule %q", result.RuleID)
		}
		encoded, err := result.encode(l.Rules[index], occurrences)
		if err != nil {
			return nil, fmt.Errorf("sarif: result of %s: %w", result.RuleID, err)
		}
		run.Results = append(run.Results, encoded.WithRuleIndex(index))
	}

	log, err := gosarif.New(gosarif.Version210)
	if err != nil {
		return nil, err
	}
	log.AddRun(run)
	var out bytes.Buffer
	err = log.PrettyWrite(&out)
	return append(out.Bytes(), '\n'), err
}

func (r Rule) descriptor() (*gosarif.ReportingDescriptor, error) {
	score, level := r.Severity.band()
	if slices.Contains([]string{r.ID, r.Title, r.Description, r.Help, score}, "") {
		return nil, errors.New("needs an id, a title, a description, help and a severity")
	}
	tags := append([]string{"security"}, r.Tags...)
	for _, cwe := range r.CWEs {
		tags = append(tags, fmt.Sprintf("external/cwe/cwe-%03d", cwe))
	}
	slices.Sort(tags)
	tags = slices.Compact(tags)
	if len(tags) > maxTags {
		return nil, fmt.Errorf("more than %d tags", maxTags)
	}
	descriptor := gosarif.NewRule(r.ID).
		WithDescription(shorten(r.Title)).
		WithFullDescription(gosarif.NewMultiformatMessageString(shorten(r.Description))).
		WithTextHelp(r.Help).
		WithDefaultConfiguration(gosarif.NewReportingConfiguration().WithLevel(level)).
		WithProperties(gosarif.Properties{"security-severity": score, "tags": tags})
	descriptor.Help.Markdown, descriptor.HelpURI = optional(r.HelpMarkdown), optional(r.HelpURL)
	return descriptor, nil
}

func (r Result) encode(rule Rule, occurrences map[string]int) (*gosarif.Result, error) {
	if r.Message == "" {
		return nil, errors.New("has no message")
	}
	if !fs.ValidPath(r.Path) || r.Path == "." || r.Line < 1 {
		return nil, fmt.Errorf("%q, line %d, is not a line of a file in the repository", r.Path, r.Line)
	}
	// A colon would make the first part of the path a URI's scheme.
	uri := strings.ReplaceAll((&url.URL{Path: r.Path}).EscapedPath(), ":", "%3A")
	place := gosarif.NewPhysicalLocation().
		WithArtifactLocation(gosarif.NewSimpleArtifactLocation(uri)).
		WithRegion(gosarif.NewSimpleRegion(r.Line, r.Line))

	hash := fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.RuleID+"\x00"+r.Identity)))
	occurrences[hash+uri]++
	_, level := rule.Severity.band()
	result := gosarif.NewRuleResult(r.RuleID).
		WithLevel(level).
		WithMessage(gosarif.NewTextMessage(literal(r.Message))).
		WithLocations([]*gosarif.Location{gosarif.NewLocationWithPhysicalLocation(place)})
	// Code scanning reads no other key.
	fingerprint := fmt.Sprintf("%s:%d", hash, occurrences[hash+uri])
	result.PartialFingerprints = map[string]any{"primaryLocationLineHash": fingerprint}
	return result, nil
}

// literal undoes the two things that SARIF reads in plain text: {0} and [text](target).
func literal(text string) string {
	return strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text)
}

func shorten(text string) string {
	if len(text) <= maxDescription {
		return text
	}
	return strings.ToValidUTF8(text[:maxDescription-len("…")], "") + "…"
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// RuleIDs returns, sorted, the rules that have results in a SARIF log, such as one that code scanning gives back.
func RuleIDs(data []byte) ([]string, error) {
	log, err := gosarif.FromBytes(data)
	if err != nil {
		return nil, fmt.Errorf("sarif: %w", err)
	}
	if len(log.Runs) == 0 || slices.Contains(log.Runs, nil) {
		return nil, errors.New("sarif: the log has no run")
	}
	var ids []string
	for _, run := range log.Runs {
		for _, result := range run.Results {
			if result != nil && result.RuleID != nil {
				ids = append(ids, *result.RuleID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
