package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/internal/workspace"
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
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains([]string{hardened, vulnerable, both}, strings.ToLower(*kind)) {
			return fmt.Errorf("--kind: %s is not hardened, vulnerable or both", inert.Quote(*kind))
		}
		return nil
	}
	return a.reporting(cmd, options.Demo, func(ctx context.Context, o options.Options, _ []string) (*scan.Result, error) {
		if strings.EqualFold(*kind, both) {
			return a.demoBoth(cmd, o)
		}
		return judgeReference(ctx, o, strings.ToLower(*kind))
	})
}

// demoBoth shows the vulnerable server's result, and returns the hardened one's.
func (a *app) demoBoth(cmd *cobra.Command, o options.Options) (*scan.Result, error) {
	asJSON, _ := cmd.Flags().GetBool("json")
	if asJSON || len(o.OutputFiles()) > 0 {
		err := errors.New("--json and the output files hold one report: add --kind hardened or --kind vulnerable")
		return nil, errors.Join(err, scan.RemoveOldResults(o))
	}
	result, err := judgeReference(cmd.Context(), o, vulnerable)
	if err != nil {
		return nil, err
	}
	if err := a.show(cmd, result); err != nil {
		return nil, err
	}
	fmt.Fprintln(a.Stdout)
	return judgeReference(cmd.Context(), o, hardened)
}

func judgeReference(ctx context.Context, o options.Options, kind string) (*scan.Result, error) {
	return scan.Judge(o, func() (*capture.Capture, error) { return captureReference(ctx, kind) })
}

func (a *app) saveCaptures() *cobra.Command {
	return &cobra.Command{
		Use:   "save-captures DIR",
		Short: "Write the reference servers' captures, the same bytes every time",
		Args:  oneArgument("the folder to write to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := filepath.Abs(a.Folder)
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
				if err := workspace.WriteFile(folder, workspace.Abs(folder, name), data); err != nil {
					return err
				}
				_, _ = fmt.Fprintln(a.Stdout, inert.Line(name))
			}
			return nil
		},
	}
}
