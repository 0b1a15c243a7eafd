package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/fix"
	"github.com/rampart/rampart/internal/fix/patch"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
)

func (a *app) fix() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Add a Host and Origin guard to the source, and prove it by a scan",
		Long: "Add a Host and Origin guard to the server's source, build it, and scan it again. The change stays only if\n" +
			"the findings are gone, nothing is worse, and a normal client still works.\n\n" +
			"Exit codes: 0 fixed, or nothing to fix; 2 not fixed; 1 an error.",
		Example: "  rampart fix\n" +
			"  rampart fix --run 'npm start'\n" +
			"  rampart fix --diff > guard.patch",
		Args: cobra.NoArgs,
	}
	var diffOnly bool
	a.withOptions(cmd, options.Scan, func(o options.Options) error {
		steps := a.newProgress()
		result, err := fix.Run(cmd.Context(), fix.Job{Options: o, Progress: steps, DiffOnly: diffOnly})
		steps.clear()
		if result == nil {
			return err
		}
		a.code = result.ExitCode()
		if diffOnly {
			return errors.Join(err, a.printPatch(result))
		}
		return errors.Join(err, a.printFix(result))
	})
	cmd.Flags().BoolVar(&diffOnly, "diff", false, "print the patch, and change nothing")
	return cmd
}

// printPatch puts nothing but the patch on standard output, for `git apply`.
func (a *app) printPatch(result *fix.Result) error {
	diff := result.Patch.Diff()
	if a.isTerminal(a.Stdout) {
		diff = a.paintDiff(diff)
	}
	_, err := io.WriteString(a.Stdout, diff)
	return errors.Join(err, printSummary(a.Stderr, result))
}

// printFix shows the edits. The guard is only named, so that the verdict stays on the screen with them.
func (a *app) printFix(result *fix.Result) error {
	var text strings.Builder
	for _, file := range result.Patch {
		if guard.IsFile(file.Path) {
			fmt.Fprintf(&text, "\nAdded %s (%d lines)\n", inert.Line(file.Path), strings.Count(file.After, "\n"))
		} else {
			text.WriteString("\n" + a.paintDiff(patch.Patch{file}.Diff()))
		}
	}
	_, err := io.WriteString(a.Stdout, text.String())
	return errors.Join(err, printSummary(a.Stdout, result))
}

// printSummary ends with the verdict, which the manual steps would push off the screen.
func printSummary(out io.Writer, result *fix.Result) error {
	const width = 100
	text := result.ManualSteps()
	if text != "" {
		text = "\n" + text
	}
	for _, paragraph := range result.Summary() {
		text += "\n" + wordwrap.WrapString(inert.Lines(paragraph), width) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

func (a *app) paintDiff(diff string) string {
	colours := map[byte]color.Attribute{'+': color.FgGreen, '-': color.FgRed, '@': color.FgCyan}
	var painted strings.Builder
	for line := range strings.Lines(diff) {
		text := inert.Line(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		if attribute, has := colours[line[0]]; has && a.colour() {
			paint := color.New(attribute)
			paint.EnableColor()
			text = paint.Sprint(text)
		}
		painted.WriteString(text + "\n")
	}
	return painted.String()
}
