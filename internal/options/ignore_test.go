package options

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks"
)

func TestIgnoreSyntax(t *testing.T) {
	day := time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]audit.Ignore{
		" sess06 :  see: #12 ":                 {Rule: "SESS06", Reason: "see: #12"},
		"SESS06: until 1.2.3 is out":           {Rule: "SESS06", Reason: "until 1.2.3 is out"},
		"SESS06: reported on 2030-06-30":       {Rule: "SESS06", Reason: "reported on 2030-06-30"},
		"SESS06 until 2030-06-30: upstream":    {Rule: "SESS06", Reason: "upstream", Until: day},
		"SESS06 (Until 2030-06-30): upstream":  {Rule: "SESS06", Reason: "upstream", Until: day},
		"SESS06: upstream; expires 2030-06-30": {Rule: "SESS06", Reason: "upstream", Until: day},
	} {
		got, err := parseIgnore(text)
		equal(t, err, nil)
		equal(t, got, want)
	}
	for text, want := range map[string]string{
		"SESS06:":                                       "needs a reason",
		"SESS06: until 2030-06-30":                      "needs a reason",
		"SESS06 upstream":                               "`RULE: reason`",
		"SESS06, SESS07: upstream":                      "`RULE: reason`",
		"SESS06 until June: upstream":                   "`RULE until YYYY-MM-DD: reason`",
		"SESS06: upstream until 01/02/2030":             "YYYY-MM-DD",
		"SESS06 until 2030-02-30: upstream":             "YYYY-MM-DD",
		"SESS06 until 0001-01-01: upstream":             "YYYY-MM-DD",
		"SESS06 until 2030-01-01: a until 2031-01-01":   "two end dates",
		"SESS06: " + strings.Repeat("long ", 200) + ".": "longer than",
	} {
		_, err := parseIgnore(text)
		wantError(t, err, want)
	}
}

func FuzzIgnore(f *testing.F) {
	pieces := []string{"RBND06", "sess01", ":", ": ", " ", "until ", "2030-06-30", "1/2/30", "(", ")", "why", "\n", "\x1b", "`", "\xff", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		text := []string{pieces[random.IntN(3)], pieces[2+random.IntN(3)]}
		for range random.IntN(7) {
			text = append(text, pieces[random.IntN(len(pieces))])
		}
		f.Add(strings.Join(text, ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		ignore, err := parseIgnore(text)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\r\n\x1b") {
				t.Errorf("the error is not one inert line: %q", err)
			}
			return
		}
		if rule, ok := checks.Lookup(string(ignore.Rule)); !ok || rule.ID != ignore.Rule {
			t.Errorf("%q gave the rule %q", text, ignore.Rule)
		}
		if ignore.Reason == "" || strings.ContainsAny(ignore.Reason, "\r\n") {
			t.Errorf("%q gave the reason %q", text, ignore.Reason)
		}
		if !ignore.Until.IsZero() && !strings.Contains(text, ignore.Until.Format(time.DateOnly)) {
			t.Errorf("%q gave the date %v", text, ignore.Until)
		}
	})
}
