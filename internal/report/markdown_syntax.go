package report

import (
	"fmt"
	"html"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// Only inside code does GitHub leave text alone: elsewhere it links URLs and
// issue numbers and notifies @names, however they are escaped.

const (
	longestProse = 2000
	longestBlock = 6000
)

// A document is GitHub-flavoured Markdown in the making. Its methods take Markdown, except where they say otherwise.
type document struct{ strings.Builder }

func (p *document) paragraph(markdown string) {
	if markdown != "" {
		p.WriteString(markdown + "\n\n")
	}
}

func (p *document) list(items []string) {
	if len(items) > 0 {
		p.paragraph("- " + strings.Join(items, "\n- "))
	}
}

// alert is one of GitHub's coloured boxes.
func (p *document) alert(kind string, paragraphs ...string) {
	p.paragraph("> [!" + kind + "]\n> " + strings.Join(paragraphs, "\n>\n> "))
}

// section is a list under a heading, or nothing.
func (p *document) section(heading string, items []string) {
	if len(items) > 0 {
		p.paragraph(heading)
		p.list(items)
	}
}

func (p *document) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	line := func(cells []string) {
		for _, cell := range cells {
			p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		p.WriteString("|\n")
	}
	line(header)
	p.WriteString(strings.Repeat("|:--", len(header)) + "|\n")
	for _, row := range rows {
		line(row)
	}
	p.WriteString("\n")
}

// fold hides a body behind a summary, which is HTML.
func (p *document) fold(summary string, open bool, body func()) {
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	p.paragraph(tag + "<summary>" + summary + "</summary>")
	body()
	p.paragraph("</details>")
}

// block shows anybody's text in a fence that the text cannot close.
func (p *document) block(language, text string) {
	if text == "" {
		return
	}
	// A snippet's tabs are its indentation; inert would narrow them to one space.
	text = strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    ")
	text = inert.Clip(inert.Lines(text), longestBlock)
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	p.paragraph(fence + language + "\n" + text + "\n" + fence)
}

// snippet is a block of code, folded away if it would push the rest off the screen.
func (p *document) snippet(language, code string) {
	const mostLines = 20
	lines := strings.Count(strings.TrimSpace(code), "\n") + 1
	if lines <= mostLines {
		p.block(language, code)
		return
	}
	p.fold(fmt.Sprintf("The code (%d lines)", lines), false, func() { p.block(language, code) })
}

// escaper makes plain text of Markdown.
// Its zero-width spaces keep a name or a number of our own from notifying or linking.
var escaper = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	"@", "@&#8203;", "#", "&#35;&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// prose renders a report's text, in which backticks enclose code and whatever a stranger wrote.
func prose(text string) string {
	var out strings.Builder
	for i, part := range strings.Split(proseLine(text), "`") {
		switch {
		case i%2 == 0:
			out.WriteString(escaper.Replace(part))
		case part != "":
			out.WriteString("`" + part + "`")
		}
	}
	return out.String()
}

// proseHTML is [prose] for where Markdown is not read.
func proseHTML(text string) string {
	parts := strings.Split(html.EscapeString(proseLine(text)), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return strings.Join(parts, "")
}

// proseLine makes one inert line of prose, of bounded length, in which every code span is closed.
func proseLine(text string) string {
	text = inert.Clip(text, longestProse)
	if strings.Count(text, "`")%2 == 1 {
		text += "`"
	}
	// Two spans side by side would run together into one delimiter.
	return strings.ReplaceAll(inert.Line(text), "``", "` `")
}

func link(markdown, url string) string {
	if url == "" {
		return markdown
	}
	return fmt.Sprintf("[%s](%s)", markdown, url)
}

func bold(markdown string) string {
	if markdown == "" {
		return ""
	}
	return "**" + markdown + "**"
}
