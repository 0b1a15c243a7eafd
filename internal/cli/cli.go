// Package cli is rampart's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rampart/rampart/internal/action"
	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/version"
)

// The help lists the commands in the order in which a new user needs them.
func init() { cobra.EnableCommandSorting = false }

// A System is what the process was started with.
type System struct {
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Folder is the workspace; empty means the current folder.
	Folder string
}

// An app is one invocation. Commands set code for a verdict, and return an error for anything else.
type app struct {
	System
	code int
	// kinds holds the commands that take options, and so may write results.
	kinds map[*cobra.Command]options.Command
	// accepted is set once the command line has been found to be right.
	accepted bool
}

// Run does what the arguments say and returns the exit code.
func Run(ctx context.Context, args []string, system System) int {
	a := &app{System: system, kinds: map[*cobra.Command]options.Command{}}
	// With no command, a CI job must not pass as if something had been scanned.
	if len(args) == 0 {
		a.code = audit.ExitError
	}
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // cobra would replace nil by the process's arguments
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return a.code
	}
	if !a.accepted {
		err = errors.Join(err, a.removeOldResults(cmd, args))
	}
	a.printError(err)
	return audit.ExitError
}

func (a *app) printError(err error) { fmt.Fprintln(a.Stderr, "rampart:", inert.Lines(err.Error())) }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "rampart",
		Short: "Find out who can get through an MCP server's HTTP transport",
		Long: "rampart boots an MCP server, probes its HTTP transport, and says what is open, where in the source,\n" +
			"and how to close it. Use it on servers that you own or may test.\n\n" +
			"Exit codes: 0 passed; 2 the gate failed; 1 an error, or an incomplete audit.",
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetVersionTemplate("rampart {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.initialize(), a.scan(), a.fix(), a.probe(), a.audit(), a.demo(), a.catalog(), a.saveCaptures(), a.action(), a.agent(),
	)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	return root
}

// withOptions gives a command the flags of a kind, and has it call run with the options that they come to.
func (a *app) withOptions(cmd *cobra.Command, kind options.Command, run func(options.Options) error) *options.Binding {
	a.kinds[cmd] = kind
	binding := options.Bind(cmd.Flags(), kind)
	cmd.RunE = func(*cobra.Command, []string) error {
		o, err := a.resolve(binding)
		if err != nil {
			return err
		}
		a.accepted = true
		return run(o)
	}
	return binding
}

// resolve returns the options that the flags, the environment and the configuration file come to.
func (a *app) resolve(binding *options.Binding) (options.Options, error) {
	folder, err := filepath.Abs(a.Folder)
	if err != nil {
		return options.Options{}, err
	}
	return binding.Resolve(folder, a.Getenv)
}

func (a *app) action() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Run as a GitHub Action: read INPUT_*, scan, publish",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { a.code = action.Run(cmd.Context(), a.Getenv, a.Stdout) },
	}
}

// agent is the prober that a scan starts inside the server's network namespace.
func (a *app) agent() *cobra.Command {
	return &cobra.Command{
		Use:    "agent",
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return boot.Agent(cmd.Context(), a.Stdin, a.Stdout) },
	}
}

// oneArgument is cobra's check, with a message that says what is missing and never repeats a URL's secrets.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

func (a *app) isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && a.Getenv("TERM") != "dumb"
}

func (a *app) colour() bool { return a.isTerminal(a.Stdout) && a.Getenv("NO_COLOR") == "" }
