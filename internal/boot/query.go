package boot

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/project"
	"github.com/rampart/rampart/internal/workspace"
)

// query says what a search may go by, and what it may change.
func (s *scanner) query(first discover.Outcome, image engine.Image) discover.Query {
	query := discover.Query{First: first, Port: s.Target.Port, Documents: s.documents()}
	query.Allows = func(setting discover.Setting) bool { return s.allows(setting, image) }
	if query.Port == 0 && len(image.Exposed) > 0 {
		query.Port = image.Exposed[0]
	}
	// A variable that the image sets to stdio is likely to be the switch.
	for _, variable := range image.Env {
		if strings.HasSuffix(strings.ToLower(variable), "=stdio") {
			document := discover.Document{Source: discover.Output, Name: "the image's ENV", Text: variable}
			query.Documents = append(query.Documents, document)
		}
	}
	return query
}

// allows is false for a setting that would change what the user set, or let a dummy reach a real service.
func (s *scanner) allows(setting discover.Setting, image engine.Image) bool {
	t := s.Target
	isCredential := setting.Kind == discover.Token || setting.Kind == discover.TokenHeader ||
		placeholder.In(setting.Value)
	switch {
	case isCredential && s.hasCredentials():
		return false
	case setting.IsRoutable() && !s.mayCutNetwork() && t.Network != "none":
		return false
	case setting.Kind == discover.Command && t.Run == "" && cmdline.HasOwnEntrypoint(image):
		return false
	case setting.IsArgument():
		return len(t.Args) == 0 && (t.Run == "" || t.RunIsProposed)
	default:
		return !slices.ContainsFunc(t.Env, func(v Variable) bool { return v.Name == setting.Name })
	}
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
			dirs = append(dirs, strings.Trim(dir, `'"`))
		}
	}
	for _, dir := range dirs {
		relative, inside := workspace.Rel(s.Workspace, dir)
		if inside && relative != "." && project.HasManifest(repository, relative) {
			return relative
		}
	}
	return "."
}
