package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/internal/workspace"
)

// removeOldResults is for a command line that was refused, after which an earlier run's report would look like a pass.
// It reads the line again, past any flag that it does not know.
func (a *app) removeOldResults(cmd *cobra.Command, args []string) error {
	kind, writesResults := a.kinds[cmd]
	if !writesResults {
		return nil
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	binding := options.Bind(flags, kind)
	// Both errors have been reported.
	_ = flags.Parse(args)
	o, _ := a.resolve(binding)
	return scan.RemoveOldResults(o, otherArguments(o, args)...)
}

// otherArguments returns, as paths, all but the values of the output flags.
// Any of them may be a file to read, such as the value of a mistyped --baseline.
func otherArguments(o options.Options, args []string) []string {
	isOutputFlag := func(arg string) bool {
		return slices.ContainsFunc(o.OutputFiles(), func(file options.OutputFile) bool { return arg == "--"+string(file.Kind) })
	}
	var paths []string
	for i, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		if isOutputFlag(flag) || i > 0 && isOutputFlag(args[i-1]) {
			continue
		}
		paths = append(paths, workspace.Abs(o.Folder, arg), workspace.Abs(o.Folder, value))
	}
	return paths
}
