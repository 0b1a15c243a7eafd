package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

const (
	screenWidth = 80
	labelWidth  = 9
	gutter      = "  "
	fieldWidth  = screenWidth - labelWidth - len(gutter)
)

var severityColours = [...]color.Attribute{
	rules.Critical: color.FgHiRed,
	rules.High:     color.FgRed,
	rules.Medium:   color.FgYellow,
	rules.Low:      color.FgHiBlue,
	rules.Info:     color.Faint,
}

// A screen is terminal output in the making. Its methods take anybody's text, except line and labelled.
type screen struct {
	strings.Builder
	colour bool
}

func (s *screen) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, s.String())
	return err
}

func (s *screen) line(text string) { s.WriteString(strings.TrimRight(text, " ") + "\n") }

// gap leaves one empty line, however often it is asked for.
func (s *screen) gap() {
	if s.Len() > 0 && !strings.HasSuffix(s.String(), "\n\n") {
		s.line("")
	}
}

func (s *screen) paint(text string, attributes ...color.Attribute) string {
	if !s.colour || len(attributes) == 0 {
		return text
	}
	brush := color.New(attributes...)
	brush.EnableColor()
	return brush.Sprint(text)
}

// paragraph writes prose across the whole width.
func (s *screen) paragraph(prose string, attributes ...color.Attribute) {
	for _, line := range wrap(prose, screenWidth) {
		s.line(s.paint(inert.Line(line), attributes...))
	}
}

// field writes paragraphs of prose beside one label.
func (s *screen) field(label string, paragraphs ...string) {
	var lines []string
	for _, prose := range paragraphs {
		lines = append(lines, wrap(prose, fieldWidth)...)
	}
	s.verbatim(label, lines...)
}

// verbatim writes lines beside one label, without wrapping them.
func (s *screen) verbatim(label string, lines ...string) {
	for _, line := range lines {
		s.labelled(label, color.FgCyan, inert.Line(line))
		label = ""
	}
}

// code writes an indented block that can be copied.
func (s *screen) code(text string) {
	for line := range strings.Lines(text) {
		s.verbatim("", "  "+strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "    "))
	}
}

func (s *screen) labelled(label string, colour color.Attribute, text string) {
	margin := fmt.Sprintf("%*s", labelWidth, label)
	if label != "" {
		margin = s.paint(margin, colour)
	}
	s.line(margin + gutter + text)
}

// wrap breaks prose into lines, and keeps short code spans whole.
func wrap(prose string, width int) []string {
	if prose == "" {
		return nil
	}
	// inert spells this character out, so the text has none of its own.
	const glue = "\u2060"
	parts := strings.Split(inert.Line(prose), "`")
	for i := 1; i < len(parts); i += 2 {
		if len(parts[i]) < width*2/3 {
			parts[i] = strings.ReplaceAll(parts[i], " ", glue)
		}
	}
	wrapped := wordwrap.WrapString(strings.Join(parts, "`"), uint(width))
	return strings.Split(strings.ReplaceAll(wrapped, glue, " "), "\n")
}

// unquoted is for a line of names, which backticks would only clutter.
func unquoted(prose string) string { return strings.ReplaceAll(prose, "`", "") }
