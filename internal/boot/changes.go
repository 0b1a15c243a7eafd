package boot

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/project"
	"github.com/rampart/rampart/internal/workspace"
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
	if arguments := settings.Arguments(); len(arguments) > 0 && s.Target.Run != "" {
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

// query says what a search may go by, and what it may change: nothing that the user set.
func (s *scanner) query(first discover.Outcome, image engine.Image) discover.Query {
	query := discover.Query{First: first, Port: s.Target.Port, Documents: s.documents(), Allows: func(setting discover.Setting) bool {
		isCredential := setting.Kind == discover.Token || setting.Kind == discover.TokenHeader || placeholder.In(setting.Value)
		switch {
		case isCredential && s.hasCredentials():
			return false
		case setting.IsRoutable() && !s.mayCutNetwork() && s.Target.Network != "none":
			return false
		case setting.Kind == discover.Command && s.Target.Run == "" && cmdline.HasOwnEntrypoint(image):
			return false
		case setting.IsArgument():
			return len(s.Target.Args) == 0 && (s.Target.Run == "" || s.Target.RunIsProposed)
		default:
			return !slices.ContainsFunc(s.Target.Env, func(v Variable) bool { return v.Name == setting.Name })
		}
	}}
	if query.Port == 0 && len(image.Exposed) > 0 {
		query.Port = image.Exposed[0]
	}
	// A variable that the image sets to stdio is likely to be the switch.
	for _, variable := range image.Env {
		if strings.HasSuffix(strings.ToLower(variable), "=stdio") {
			query.Documents = append(query.Documents, discover.Document{Origin: discover.Output, Name: "the image's ENV", Text: variable})
		}
	}
	return query
}

func (s *scanner) hasCredentials() bool {
	_, usesIssuer := s.issuerConfig()
	return s.Plan.Token != "" || len(s.Plan.Headers) > 0 || s.TokenCommand != "" || usesIssuer
}

// documents reads the part of the repository that holds the server.
func (s *scanner) documents() []discover.Document {
	root, err := os.OpenRoot(s.Workspace)
	if err != nil {
		return nil // The server's own output is then all that there is to go by.
	}
	defer root.Close()
	return discover.Read(root.FS(), s.serverDir(root.FS()))
}

func (s *scanner) serverDir(repository fs.FS) string {
	dirs := []string{path.Dir(s.Target.Dockerfile), s.Target.Context}
	for _, command := range cmdline.Commands(s.Target.Run) {
		if dir, ok := strings.CutPrefix(command, "cd "); ok {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		if relative, inside := workspace.Rel(s.Workspace, dir); inside && relative != "." && project.HasManifest(repository, relative) {
			return relative
		}
	}
	return "."
}
