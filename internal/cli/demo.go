package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/scan"
)

const (
	hardened   = "hardened"
	vulnerable = "vulnerable"
	both       = "both"
)

func captureReference(ctx context.Context, kind string) (*capture.Capture, error) {
	if kind == hardened {
		return refserver.Capture(ctx, kind, refserver.Hardened())
	}
	return refserver.Capture(ctx, kind, refserver.Vulnerable())
}

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Audit the built-in reference servers; needs no Docker",
		Long: "Audit the built-in reference servers; needs no Docker. With both, the vulnerable one is shown first,\n" +
			"and the exit code is the hardened one's.",
		Args: cobra.NoArgs,
	}
	kind := cmd.Flags().String("kind", both, "hardened, vulnerable or both")
	return a.reporting(cmd, options.Demo, func(ctx context.Context, o options.Options, _ []string) (*scan.Result, error) {
		judge := func(kind string) (*scan.Result, error) {
			return scan.Judge(o, func() (*capture.Capture, error) { return captureReference(ctx, kind) })
		}
		switch kind := strings.ToLower(*kind); kind {
		case hardened, vulnerable:
			return judge(kind)
		case both:
			asJSON, _ := cmd.Flags().GetBool("json")
			if out := o.Output; asJSON || out.SARIFFile+out.ReportFile+out.MarkdownFile+out.CaptureFile != "" {
				return nil, errors.New("--json and the output files hold one report: add --kind hardened or --kind vulnerable")
			}
			result, err := judge(vulnerable)
			if err == nil {
				err = a.show(cmd, result)
				_, _ = fmt.Fprintln(a.Stdout)
			}
			if err != nil {
				return nil, err
			}
			return judge(hardened)
		default:
			return nil, fmt.Errorf("--kind: %s is not hardened, vulnerable or both", inert.Quote(kind))
		}
	})
}

func (a *app) saveCaptures() *cobra.Command {
	return &cobra.Command{
		Use:   "save-captures DIR",
		Short: "Write the reference servers' captures, the same bytes every time",
		Args:  oneArgument("the folder to write to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			workspace, err := filepath.Abs(a.Folder)
			if err != nil {
				return err
			}
			for _, kind := range []string{hardened, vulnerable} {
				c, err := captureReference(cmd.Context(), kind)
				if err != nil {
					return err
				}
				data, err := c.Encode()
				if err != nil {
					return err
				}
				name := filepath.Join(args[0], kind+".probe.json")
				if err := scan.WriteFile(workspace, options.Options{Workspace: workspace}.Path(name), data); err != nil {
					return err
				}
				_, _ = fmt.Fprintln(a.Stdout, inert.Line(name))
			}
			return nil
		},
	}
}
