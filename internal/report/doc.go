// Package report renders a finished audit: for a terminal, as JSON, as Markdown and as SARIF.
//
// What is said is worded once, as prose: plain text in which backticks enclose code and whatever
// a server or a user wrote. The terminal_ and markdown_ files only lay that prose out.
package report
