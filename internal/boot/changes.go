package boot

import (
	"cmp"
	"slices"

	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
)

// changes are a search's settings in terms of the options. What is empty stays as it is.
type changes struct {
	env                []Variable
	args               []string
	run, network       string
	token, tokenHeader string
	// pinned spells them for the report.
	pinned []capture.Setting
}

func (s *scanner) changesFor(settings discover.Settings, image engine.Image) changes {
	var c changes
	pin := func(option, value, evidence string) {
		c.pinned = append(c.pinned, capture.Setting{Option: option, Value: s.redactor.Text(value), Evidence: evidence})
	}
	arguments := settings.Arguments()
	if len(arguments) > 0 && s.Target.Run != "" {
		c.run = cmdline.ScriptWith(s.Target.Run, arguments)
		pin("run", c.run, arguments[0].Evidence)
	} else if len(arguments) > 0 {
		c.args = cmdline.ArgsFor(image, s.Target.Args, arguments)
		pin("args", inert.CommandLine(c.args), arguments[0].Evidence)
	}
	for _, v := range settings.Of(discover.Env) {
		c.env = append(c.env, Variable{Name: v.Name, Value: v.Value})
		pin("env", v.Name+"="+v.Value, v.Evidence)
	}
	for _, token := range settings.Of(discover.Token) {
		c.token = token.Value
		// It is no secret, though the redactor knows it by now.
		c.pinned = append(c.pinned, capture.Setting{Option: "token", Value: token.Value, Evidence: token.Evidence})
	}
	for _, header := range settings.Of(discover.TokenHeader) {
		c.tokenHeader = header.Value
		pin("token-header", header.Value, header.Evidence)
	}
	// It has served with no network, and so a dummy need not reach the service that it is a dummy for.
	if slices.ContainsFunc(settings, isDummy) && s.mayCutNetwork() {
		c.network = "none"
		pin("network", c.network, "")
	}
	return c
}

// mayCutNetwork is false where the user has chosen a network, or `run` needs one to install.
func (s *scanner) mayCutNetwork() bool { return s.Target.Network == "" && s.Target.Run == "" }

func isDummy(setting discover.Setting) bool { return setting.Dummy }

// with returns a scanner for the same server with further settings.
func (s *scanner) with(c changes) *scanner {
	changed := *s
	t, plan := &changed.Target, &changed.Plan
	t.Env = slices.Concat(t.Env, c.env)
	t.Run, t.Network = cmp.Or(c.run, t.Run), cmp.Or(c.network, t.Network)
	if c.args != nil {
		t.Args = c.args
	}
	plan.Token, plan.TokenHeader = cmp.Or(c.token, plan.Token), cmp.Or(c.tokenHeader, plan.TokenHeader)
	changed.discovered = c.pinned
	if !changed.token.Made() {
		changed.makeToken()
	}
	return &changed
}
