package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/rules"
)

func (a *app) catalog() *cobra.Command {
	cmd := &cobra.Command{Use: "catalog [RULE]", Short: "List the rules, or explain one", Args: cobra.MaximumNArgs(1)}
	asJSON := cmd.Flags().Bool("json", false, "print an array of rules")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		chosen := checks.Catalog()
		if len(args) == 1 {
			rule, ok := checks.Lookup(args[0])
			if !ok {
				return fmt.Errorf("there is no rule %s; `rampart catalog` lists them", inert.Quote(args[0]))
			}
			chosen = []rules.Rule{rule}
		}
		switch {
		case *asJSON:
			encoder := json.NewEncoder(a.Stdout)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(chosen)
		case len(args) == 1:
			return report.RuleText(a.Stdout, chosen[0], a.colour())
		}
		for _, rule := range chosen {
			if _, err := fmt.Fprintf(a.Stdout, "%-8s %-9s %s\n", rule.ID, rule.Severity, rule.Title); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
