package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/scan"
)

// An auditor is the part in which the commands that end with a report differ.
type auditor func(ctx context.Context, o options.Options, args []string) (*scan.Result, error)

// reporting gives a command its options, and prints what its auditor finds.
func (a *app) reporting(cmd *cobra.Command, kind options.Command, run auditor) *cobra.Command {
	a.withOptions(cmd, kind, func(o options.Options) error {
		// A result is shown even if a file could not be written.
		result, err := run(cmd.Context(), o, cmd.Flags().Args())
		if result == nil {
			return err
		}
		a.code = result.Report.ExitCode()
		return errors.Join(err, a.show(cmd, result))
	})
	cmd.Flags().Bool("json", false, "print the JSON report instead of the text")
	cmd.Flags().BoolP("verbose", "v", false, "print the whole report: each request, each fix, and what was not tried")
	return cmd
}

// show prints a report in the form that the command's flags ask for. A flag that it lacks is off.
func (a *app) show(cmd *cobra.Command, result *scan.Result) error {
	asJSON, _ := cmd.Flags().GetBool("json")
	verbose, _ := cmd.Flags().GetBool("verbose")
	switch {
	case asJSON:
		data, err := report.JSON(result.Report)
		if err == nil {
			_, err = a.Stdout.Write(data)
		}
		return err
	case verbose:
		return report.Text(a.Stdout, result.Report, a.colour())
	default:
		return report.Brief(a.Stdout, result.Report, a.colour())
	}
}

func (a *app) live(ctx context.Context, o options.Options) (*scan.Result, error) {
	p := a.newProgress()
	defer p.clear()
	return scan.Run(ctx, o, p)
}

func (a *app) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Start the server, or attach to it, and audit it",
		Long: "Start the server, or attach to it, and audit it. With no target option, it scans what .rampart.yml\n" +
			"describes, or else builds the Dockerfile in the current folder.",
		Example: "  rampart scan\n" +
			"  rampart scan --args '--transport http' --env 'AUTH_TOKEN={token}'\n" +
			"  rampart scan --run 'npm start'",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("scan takes no argument: name the server with --dockerfile, --image, --run or --container, " +
					"or use `rampart probe URL`")
			}
			return nil
		},
	}
	return a.reporting(cmd, options.Scan, func(ctx context.Context, o options.Options, _ []string) (*scan.Result, error) {
		return a.live(ctx, o)
	})
}

func (a *app) probe() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "probe URL",
		Short:   "Audit an endpoint that is already running",
		Example: "  rampart probe http://localhost:8000/mcp",
		Args: cobra.MatchAll(
			oneArgument("the endpoint's URL, such as http://localhost:8000/mcp"),
			func(_ *cobra.Command, args []string) error { return options.CheckURL(args[0]) },
		),
	}
	return a.reporting(cmd, options.Probe, func(ctx context.Context, o options.Options, args []string) (*scan.Result, error) {
		o.Target.URL = args[0]
		return a.live(ctx, o)
	})
}

func (a *app) audit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit FILE",
		Short: "Judge a saved capture, offline",
		Args:  oneArgument("a capture, as --capture-file writes it"),
	}
	return a.reporting(cmd, options.Audit, func(_ context.Context, o options.Options, args []string) (*scan.Result, error) {
		return scan.Replay(o, args[0])
	})
}
