package options

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks"
)

const longestReason = 500

// endDate also matches dates that are not ISO, so that they are refused and not taken for prose that never expires.
var endDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[ ,;(\[]*\b(?:until|expires):? *(\d{4}-[\d-]*\d|\d+[-./]\d+[-./]\d{4}|\d{4}[./]\d+[./]\d+|\d+/\d+/\d+)[)\]]?`)
})

func addIgnore(o *Options, it item) error {
	ignore, err := parseIgnore(it.text)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(o.Judgement.Ignores, func(other audit.Ignore) bool { return other.Rule == ignore.Rule }) {
		return fmt.Errorf("%s is ignored twice; keep one", ignore.Rule)
	}
	o.Judgement.Ignores = append(o.Judgement.Ignores, ignore)
	return nil
}

// parseIgnore reads "RULE: reason", with "until YYYY-MM-DD" after the rule or in the reason.
func parseIgnore(text string) (audit.Ignore, error) {
	text, until, err := cutEndDate(strings.Join(strings.Fields(text), " "))
	if err != nil {
		return audit.Ignore{}, err
	}
	id, reason, _ := strings.Cut(text, ":")
	id, reason = strings.TrimSpace(id), strings.TrimSpace(reason)
	if strings.ContainsAny(id, " ,") || !strings.ContainsAny(id, "0123456789") {
		return audit.Ignore{}, fmt.Errorf("write `RULE: reason` or `RULE until YYYY-MM-DD: reason`, not %s", quote(text))
	}
	rule, known := checks.Lookup(id)
	switch {
	case !known:
		return audit.Ignore{}, fmt.Errorf("there is no rule %s; did you mean `%s`?", quote(id), nearest(id, ruleIDs()))
	case !strings.ContainsFunc(reason, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return audit.Ignore{}, fmt.Errorf("%s needs a reason, as in `%[1]s: our proxy checks this`", rule.ID)
	case len(reason) > longestReason:
		return audit.Ignore{}, fmt.Errorf("the reason for %s is longer than %d bytes", rule.ID, longestReason)
	}
	return audit.Ignore{Rule: rule.ID, Reason: reason, Until: until}, nil
}

func cutEndDate(text string) (rest string, until time.Time, err error) {
	dates := endDate().FindAllStringSubmatch(text, 2)
	if len(dates) == 0 {
		return text, time.Time{}, nil
	}
	if len(dates) > 1 {
		return "", time.Time{}, errors.New("there are two end dates; keep one")
	}
	until, err = time.Parse(time.DateOnly, dates[0][1])
	// The zero time means "for good", which no date may turn into.
	if err != nil || !until.After(time.Time{}) {
		return "", time.Time{}, fmt.Errorf("the end date %s is not a day written as YYYY-MM-DD", quote(dates[0][1]))
	}
	return endDate().ReplaceAllString(text, ""), until, nil
}

func ruleIDs() []string {
	var ids []string
	for _, rule := range checks.Catalog() {
		ids = append(ids, string(rule.ID))
	}
	return ids
}
