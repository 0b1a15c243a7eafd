package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/project"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/workspace"
)

const (
	configFile   = ".rampart.yml"
	workflowFile = ".github/workflows/rampart.yml"
)

// files are the two that init writes. Their names are relative to root, which is the repository's.
type files struct {
	root             string
	config, workflow string
}

func filesOf(o options.Options) (files, error) {
	f := files{root: o.Workspace, workflow: workflowFile}
	if len(o.Checkouts) > 0 {
		f.root = o.Checkouts[0]
	}
	config := o.Config.Path
	if config == "" {
		config = filepath.Join(o.Workspace, configFile)
	}
	var err error
	if f.config, err = workspace.Confine(f.root, config); err != nil {
		return f, err
	}
	// GitHub reads both endings.
	if other := strings.Replace(workflowFile, ".yml", ".yaml", 1); f.exists(other) {
		f.workflow = other
	}
	_, err = workspace.Confine(f.root, f.workflow)
	return f, err
}

func (f files) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(f.root, name))
	return err == nil
}

func (f files) existing() []string {
	return slices.DeleteFunc([]string{f.config, f.workflow}, func(name string) bool { return !f.exists(name) })
}

// write puts each setting in the config file, unless it can only be given in the workflow or the config file is kept.
func (f files) write(servers []Server, asMatrix bool, secrets secret.Redactor, result *Result) error {
	w := workflow{branch: f.defaultBranch()}
	var inConfig []capture.Setting
	for _, server := range servers {
		settings, read, err := withSecretReferences(server.settings, secrets)
		if err != nil {
			return err
		}
		result.Secrets = append(result.Secrets, read...)
		var inWorkflow []capture.Setting
		inConfig, inWorkflow = divide(settings, asMatrix)
		if asMatrix {
			w.matrix = append(w.matrix, withCategory(server.Name, inWorkflow))
		} else {
			w.inputs = inWorkflow
		}
	}
	slices.Sort(result.Secrets)
	result.Secrets = slices.Compact(result.Secrets)
	if f.config != configFile {
		w.inputs = append(w.inputs, capture.Setting{Option: "config", Value: f.config})
	}

	if err := f.add(f.config, configText(inConfig), inConfig, result); err != nil {
		return err
	}
	return f.add(f.workflow, w.text(), slices.Concat(append(w.matrix, w.inputs)...), result)
}

// add writes a file. If it is there already, its settings are left for the user to add.
func (f files) add(name, text string, settings []capture.Setting, result *Result) error {
	err := f.create(name, text)
	if errors.Is(err, fs.ErrExist) {
		result.Unwritten = settings
		return nil
	}
	if err == nil {
		result.Written = append(result.Written, name)
	}
	return err
}

// divide keeps all the items of an option together, since an input replaces the file's whole list.
// In a matrix, the file holds only how the results are judged.
func divide(settings []capture.Setting, asMatrix bool) (inConfig, inWorkflow []capture.Setting) {
	gate := []string{"deployment", "fail-on", "min-score", "ignore", "allow-incomplete"}
	for _, s := range settings {
		readsSecret := slices.ContainsFunc(settings, func(other capture.Setting) bool {
			return other.Option == s.Option && isReference(other.Value)
		})
		if readsSecret || !options.FitsInFile(s.Option) || asMatrix && !slices.Contains(gate, s.Option) {
			inWorkflow = append(inWorkflow, s)
		} else {
			inConfig = append(inConfig, s)
		}
	}
	return inConfig, inWorkflow
}

func withCategory(name string, settings []capture.Setting) []capture.Setting {
	others := slices.DeleteFunc(settings, func(s capture.Setting) bool { return s.Option == "category" })
	return append([]capture.Setting{{Option: "category", Value: name}}, others...)
}

func (f files) create(name, text string) error {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		// Not wrapped: a file that is in the folder's way is not the file that would be kept.
		return fmt.Errorf("making the folder for %s: %s", name, err.Error())
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// defaultBranch is empty where the clone does not say.
func (f files) defaultBranch() string {
	head := project.Text(os.DirFS(f.root), ".git/refs/remotes/origin/HEAD", 1<<10)
	branch, _ := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/remotes/origin/")
	if unusualCharacters().MatchString(branch) {
		return ""
	}
	return branch
}
