package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

const (
	textWidth  = 100
	labelWidth = 13
)

// Text writes the report for a terminal or a log, in the manner of a compiler: the findings first, the verdict last.
func Text(w io.Writer, r *audit.Report, colour bool) error {
	p := &terminal{colour: colour}
	p.tested(r.Tested)
	for _, f := range r.Findings {
		p.finding(f)
	}
	for _, f := range r.Ignored {
		p.line("")
		p.line(p.paint("ignored["+string(f.Rule)+"]", color.Faint) + ": " + f.Title)
		p.field("reason", f.IgnoredFor)
	}
	p.gaps(r)
	p.verdict(r)
	_, err := io.WriteString(w, p.String())
	return err
}

// RuleText explains one rule, for a terminal.
func RuleText(w io.Writer, rule rules.Rule, colour bool) error {
	p := &terminal{colour: colour}
	p.heading(rule.Severity, rule.ID, rule.Title)
	p.field("when", rule.Why)
	p.field("fix", rule.Fix)
	p.field("seen in", strings.Join(rule.Advisories, ", "))
	for _, cause := range rule.FoldsInto {
		p.field("folds into", string(cause))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// A terminal collects lines. All text that reaches it through field or raw is made inert, line by line.
type terminal struct {
	strings.Builder
	colour bool
}

func (p *terminal) line(text string) { p.WriteString(text + "\n") }

func (p *terminal) paint(text string, attributes ...color.Attribute) string {
	if !p.colour {
		return text
	}
	brush := color.New(attributes...)
	brush.EnableColor()
	return brush.Sprint(text)
}

// field writes wrapped prose under a label.
func (p *terminal) field(label, prose string) {
	if prose == "" {
		return
	}
	// Short code spans stay on one line.
	const glue = "\u2060"
	parts := strings.Split(inert.Line(prose), "`")
	for i := 1; i < len(parts); i += 2 {
		if len(parts[i]) < textWidth/2 {
			parts[i] = strings.ReplaceAll(parts[i], " ", glue)
		}
	}
	wrapped := wordwrap.WrapString(strings.Join(parts, "`"), textWidth-labelWidth)
	p.raw(label, strings.Split(strings.ReplaceAll(wrapped, glue, " "), "\n")...)
}

// raw writes lines under a label, as they are.
func (p *terminal) raw(label string, lines ...string) {
	for _, line := range lines {
		p.labelled(label, inert.Line(line))
		label = ""
	}
}

func (p *terminal) labelled(label, text string) {
	p.line(strings.TrimRight(p.paint(fmt.Sprintf("%*s", labelWidth-2, label), color.FgCyan)+"  "+text, " "))
}

func (p *terminal) tested(t audit.Tested) {
	p.line(p.paint("rampart", color.Bold) + " " + inert.Line(fmt.Sprintf("%s (%s, deployment %s)", t.Name, t.Kind, t.Deployment)))
	if len(t.Command) > 0 {
		p.raw("command", inert.CommandLine(t.Command))
	}
	p.field("listening", strings.Join(t.Listeners, ", "))
	p.field("SDK", t.SDK)
	var places []string
	for _, place := range t.Places {
		places = append(places, place.String())
	}
	p.raw("tested", places...)
}

var severityColours = [...]color.Attribute{
	rules.Critical: color.FgHiRed, rules.High: color.FgRed, rules.Medium: color.FgYellow, rules.Low: color.FgBlue, rules.Info: color.Faint,
}

func (p *terminal) heading(severity rules.Severity, id rules.ID, title string) {
	p.line(p.paint(fmt.Sprintf("%s[%s]", severity, id), severityColours[severity], color.Bold) + p.paint(": "+title, color.Bold))
}

func (p *terminal) finding(f audit.Finding) {
	if f.FoldedInto != "" {
		p.field("so also", fmt.Sprintf("%s[%s]: %s", f.Severity, f.Rule, f.Title))
		return
	}
	p.line("")
	if f.Baselined {
		f.Title += " (in the baseline)"
	}
	p.heading(f.Severity, f.Rule, f.Title)
	if f.Severity == rules.Info {
		p.field("", f.Message)
		return
	}
	if f.Location.Path != "" {
		p.raw("-->", f.Location.String())
	}
	p.field("", f.Message)
	if f.Proof != nil {
		p.proof(f.Proof)
	}
	p.field("because", f.Explanation)
	p.field("fix", f.Fix.Advice)
	// A snippet that an earlier finding gave need not be read twice.
	if f.Fix.Code != "" {
		var snippet terminal
		snippet.colour = p.colour
		for line := range strings.Lines(f.Fix.Code) {
			snippet.raw("", "    "+strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "    "))
		}
		if strings.Contains(p.String(), snippet.String()) {
			p.raw("", "    (the code shown above)")
		} else {
			p.WriteString(snippet.String())
		}
	}
	if f.Reproduce != "" {
		p.labelled("reproduce", p.paint(inert.Line(f.Reproduce), color.Faint))
	}
}

func (p *terminal) proof(proof *rules.Proof) {
	bar := p.paint("|", color.FgCyan)
	for _, line := range exchangeLines(proof) {
		p.labelled("", bar+" "+line.Text)
		if line.Changed {
			p.labelled("", bar+" "+p.paint(strings.Repeat("^", utf8.RuneCountInString(line.Text)), color.FgRed, color.Bold))
		}
	}
	p.field("expected", proof.Expected)
	reply := proof.Exchange.Reply
	p.field("observed", reply.Summary())
	if strings.Contains(proof.Expected, "Access-Control") {
		p.raw("", slices.DeleteFunc(slices.Clone(reply.Header), func(line string) bool { return !strings.HasPrefix(line, "Access-Control-Allow-") })...)
	}
}

func (p *terminal) gaps(r *audit.Report) {
	p.line("")
	for _, note := range r.Notes {
		p.field("note", note)
	}
	// With no control, every rule is undecided for the one reason that the verdict gives.
	if len(r.Tested.Places) == 0 {
		return
	}
	inapplicable := 0
	for _, g := range untested(r) {
		switch {
		case g.Status == rules.Inconclusive:
			p.field("undecided", strings.Join(g.Rules, ", ")+": "+g.Reason)
		case g.Closable:
			p.field("not tested", strings.Join(g.Rules, ", ")+": "+g.Reason)
		default:
			inapplicable += len(g.Rules)
		}
	}
	passed := 0
	for _, outcome := range r.Rules {
		if outcome.Status == rules.Pass {
			passed++
		}
	}
	p.field("rules", fmt.Sprintf("%d passed, %d fired, %d do not apply", passed, len(r.Findings)+len(r.Ignored), inapplicable))
	p.line("")
}

func (p *terminal) verdict(r *audit.Report) {
	var log []string
	for _, line := range r.Tested.Log {
		log = append(log, "| "+capture.Clip(line, 2*textWidth))
	}
	p.raw("server log", log...)
	colour := map[int]color.Attribute{audit.ExitPassed: color.FgGreen, audit.ExitFailed: color.FgRed, audit.ExitError: color.FgYellow}[r.ExitCode()]
	p.line(p.paint(headline(r)+".", colour, color.Bold) + " " + reachSentence(r))
	for _, failure := range r.Gate.Failures {
		p.field("gate", failure)
	}
	for _, reason := range r.Incomplete {
		p.field("incomplete", reason)
	}
}
