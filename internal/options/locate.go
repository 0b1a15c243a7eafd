package options

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/workspace"
)

// noConfig is the value of the config option that turns the file off.
const noConfig = "none"

// deepestCheckout is how far below the runner's workspace a checkout is looked for.
const deepestCheckout = 3

var configNames = []string{".rampart.yml", ".rampart.yaml"}

// checkoutsOf finds the Git checkout that is scanned. In a job that checks out into
// folders, there may be several that it could be.
func checkoutsOf(o *Options, given layer) []string {
	if !o.InAction {
		if root, found := workspace.Checkout(o.Folder); found {
			return []string{root}
		}
		return nil
	}
	if workspace.IsCheckout(o.Folder) {
		return []string{o.Folder}
	}
	for _, it := range slices.Concat(given["context"], given["dockerfile"], given["source"]) {
		root, found := workspace.Checkout(workspace.Abs(o.Folder, it.text))
		if _, inside := workspace.Rel(o.Folder, root); found && inside {
			return []string{root}
		}
	}
	return checkoutsBelow(o.Folder, deepestCheckout)
}

func checkoutsBelow(dir string, depth int) []string {
	if workspace.IsCheckout(dir) {
		return []string{dir}
	}
	var found []string
	entries, _ := os.ReadDir(dir) // What cannot be listed cannot be scanned either.
	for _, entry := range entries {
		if entry.IsDir() && depth > 0 {
			found = append(found, checkoutsBelow(filepath.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return found
}

// findConfig reads the file that the config option names, or else the nearest one. There may be none.
func findConfig(o *Options, given layer) (config, error) {
	// start is where the search begins, and top where it ends.
	start, top := o.Folder, o.Folder
	if len(o.Checkouts) == 1 {
		top = o.Checkouts[0]
	}
	if o.InAction {
		start = top
	}

	if items, named := given["config"]; named {
		if len(items) == 0 || strings.EqualFold(items[0].text, noConfig) {
			return config{}, nil
		}
		return readNamedConfig(o.Folder, items[0].text, start)
	}

	folders := []string{o.Folder}
	for dir := range workspace.Upwards(start) {
		folders = append(folders, dir)
		if dir == top {
			break
		}
	}
	for _, dir := range folders {
		path, err := configIn(dir)
		if err != nil {
			return config{}, err
		}
		if path == "" {
			continue
		}
		if _, err := workspace.Confine(dir, filepath.Base(path)); err != nil {
			return config{}, err
		}
		return readConfig(o.Folder, path, places{base: dir, limit: dir})
	}
	noteUnchosenConfig(o)
	return config{}, nil
}

// configIn returns the path of the folder's configuration file, or "".
func configIn(dir string) (string, error) {
	var paths []string
	for _, name := range configNames {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) > 1 {
		return "", errors.New("there is both a .rampart.yml and a .rampart.yaml; keep one")
	}
	return cmp.Or(paths...), nil
}

// readNamedConfig reads a file that may be anywhere. A .rampart.yml of the scanned checkout describes its own
// folder. Any other file, such as the base branch's in a second checkout, describes home.
func readNamedConfig(folder, name, home string) (config, error) {
	path := workspace.Abs(folder, name)
	if _, err := workspace.Resolve(folder, name); errors.Is(err, os.ErrNotExist) {
		return config{}, fmt.Errorf("config: there is no %s; name a file, or `none`", quote(name))
	} else if err != nil {
		return config{}, fmt.Errorf("config: %w", err)
	}
	ours, _ := workspace.Checkout(home)
	its, _ := workspace.Checkout(filepath.Dir(path))
	_, belowHome := workspace.Rel(home, path)
	where := places{base: home, limit: home}
	if slices.Contains(configNames, filepath.Base(path)) && its == ours && (belowHome || ours != "") {
		where.base = filepath.Dir(path)
		if !belowHome {
			where.limit = where.base
		}
	}
	return readConfig(folder, path, where)
}

// noteUnchosenConfig keeps a gate from being dropped in silence, when any of several checkouts could be the server's.
func noteUnchosenConfig(o *Options) {
	for _, checkout := range o.Checkouts {
		if path, _ := configIn(checkout); path != "" {
			name, _ := workspace.Rel(o.Folder, path)
			o.Notes = append(o.Notes, fmt.Sprintf("%s was not read, because the job has several checkouts. Name it with `config`.", quote(name)))
		}
	}
}
