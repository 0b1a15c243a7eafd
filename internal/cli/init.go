package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/setup"
)

func (a *app) initialize() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find how the server starts, and write .rampart.yml and a workflow",
		Long: "Find how the repository's server starts, prove it by a scan, and write .rampart.yml and\n" +
			".github/workflows/rampart.yml. A file that is there already is left as it is. It needs Docker.\n\n" +
			"Exit codes: 0 set up, whatever the grade; 1 an error, or no grade.",
		Example: "  rampart init\n" +
			"  rampart init --deployment public\n" +
			"  rampart init --dockerfile services/mcp/Dockerfile",
		Args: cobra.NoArgs,
	}
	var binding *options.Binding
	binding = a.withOptions(cmd, options.Scan, func(o options.Options) error {
		steps := a.newProgress()
		job := setup.Job{Options: o, Given: binding.Given(), Progress: steps}
		stdin, isFile := a.Stdin.(*os.File)
		if isFile && a.isTerminal(stdin) && a.isTerminal(a.Stderr) {
			job.AskDeployment = func() (capture.Deployment, error) { return askDeployment(cmd.Context(), a.Stdin, a.Stderr) }
		}
		result, err := setup.Run(cmd.Context(), job)
		steps.clear()
		if result == nil {
			return err
		}
		return errors.Join(a.printSetup(cmd, result), err)
	})
	return cmd
}

const deploymentQuestion = `Where does the server run?
  1  local   on its users' machines, or there too
  2  remote  behind a proxy, for known callers
  3  public  open to everyone, on purpose
`

func askDeployment(ctx context.Context, in io.Reader, out io.Writer) (capture.Deployment, error) {
	choices := map[string]capture.Deployment{
		"": capture.Local, "1": capture.Local, "local": capture.Local,
		"2": capture.Remote, "remote": capture.Remote,
		"3": capture.Public, "public": capture.Public,
	}
	fmt.Fprint(out, deploymentQuestion)
	lines := bufio.NewScanner(in)
	for {
		fmt.Fprint(out, "Choose [1]: ")
		// The read has a goroutine of its own, so that Ctrl-C need not wait for a line.
		answered := make(chan bool, 1)
		go func() { answered <- lines.Scan() }()
		select {
		case <-ctx.Done():
			fmt.Fprintln(out)
			return "", context.Cause(ctx)
		case ok := <-answered:
			if !ok {
				fmt.Fprintln(out)
				return "", errors.New("no answer was given; pass --deployment instead")
			}
		}
		if choice, known := choices[strings.ToLower(strings.TrimSpace(lines.Text()))]; known {
			return choice, nil
		}
	}
}

func (a *app) printSetup(cmd *cobra.Command, result *setup.Result) error {
	for _, server := range result.Servers {
		if len(result.Servers) > 1 {
			fmt.Fprintf(a.Stdout, "\n== %s\n", inert.Line(server.Name))
		}
		if server.Err != nil {
			a.printError(server.Err)
			continue
		}
		// The lines that pin the settings are being written, so the report need not ask for them.
		if server.Proven() {
			server.Scan.Report.Tested.Discovered = nil
		}
		if err := a.show(cmd, server.Scan); err != nil {
			return err
		}
	}
	_, err := io.WriteString(a.Stdout, inert.Lines(setupSummary(result)))
	return err
}

func setupSummary(result *setup.Result) string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, name := range result.Written {
		say("Wrote %s", name)
	}
	for _, name := range result.Kept {
		say("Kept %s as it is", name)
	}
	if len(result.Unwritten) > 0 {
		say("The scan used these settings; add them to it:\n\n%s", report.SettingsYAML(result.Unwritten))
	}
	if len(result.Written) > 0 {
		for _, server := range result.Servers {
			if !server.Proven() {
				say("Left out %s, which got no grade.", server.Name)
			}
		}
		if len(result.Secrets) > 0 {
			say("No secret was written. Add these to the repository's Actions secrets: %s.", strings.Join(result.Secrets, ", "))
		}
		if result.AssumedLocal {
			say("It assumes `deployment: local`, the strictest. Change that if the server is only ever hosted.")
		}
		fails := func(s setup.Server) bool { return s.Proven() && !s.Scan.Report.Passed }
		if slices.ContainsFunc(result.Servers, fails) {
			say("The workflow will fail until the findings above are fixed or accepted.")
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}
