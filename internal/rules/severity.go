package rules

import (
	"fmt"
	"slices"
	"strings"
)

// Severity ranks a rule. The zero value, None, is no rule's.
type Severity int

// The severities, mildest first.
const (
	None Severity = iota
	Info
	Low
	Medium
	High
	Critical
)

var severityNames = []string{"none", "info", "low", "medium", "high", "critical"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name, in any letter case.
func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(severityNames, ", "))
	}
	*s = Severity(i)
	return nil
}
