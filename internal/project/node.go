package project

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/manifest"
)

const defaultNode = 22

var (
	majorVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{2}`) })
	pinnedPnpm   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"packageManager"\s*:\s*"pnpm@(\d[\w.-]*)`)
	})
)

// A packageManager holds the commands that install a package, run one of its scripts, and run one of its files.
type packageManager struct{ install, name, node string }

func readPackage(repository fs.FS, dir string) manifest.PackageJSON {
	return manifest.ParsePackageJSON([]byte(textIn(repository, dir, "package.json")))
}

func nodeScript(repository fs.FS, dir string) script {
	if !exists(repository, dir, "package.json") {
		return script{}
	}
	p := readPackage(repository, dir)
	oldest, _ := strconv.Atoi(majorVersion().FindString(p.Engines["node"]))
	s := script{image: "node:" + strconv.Itoa(max(oldest, defaultNode))}

	manager, hasLockfile := managerIn(repository, dir)
	top, topHasLockfile := managerIn(repository, ".")
	if hasLockfile || !topHasLockfile {
		s.setUp = []string{changeTo(dir), manager.install}
	} else {
		// A package of a workspace is installed from the top, and the others are built there if it needs them.
		manager, s.setUp = top, []string{top.install}
		if needsSiblings(p) {
			s.setUp = append(s.setUp, manager.build(readPackage(repository, ".")))
		}
		s.setUp = append(s.setUp, changeTo(dir))
	}
	s.setUp = append(s.setUp, manager.build(p))

	if p.Scripts["start"] != "" {
		s.start = manager.name + " start"
	} else if program := nodeProgram(repository, dir, p); program != "" {
		s.start = manager.node + " " + inert.Shell(path.Clean(program))
	}
	return s
}

func (m packageManager) build(p manifest.PackageJSON) string {
	if p.Scripts["build"] == "" {
		return ""
	}
	return m.name + " run build"
}

func needsSiblings(p manifest.PackageJSON) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Dependencies)), func(version string) bool {
		return version == "*" || strings.HasPrefix(version, "workspace:")
	})
}

// managerIn returns the package manager that wrote a folder's lockfile, or npm if there is none.
func managerIn(repository fs.FS, dir string) (_ packageManager, hasLockfile bool) {
	const add = "npm install --global --force "
	switch {
	case exists(repository, dir, "package-lock.json"):
		return packageManager{"npm ci", "npm", "node"}, true
	case exists(repository, dir, "pnpm-lock.yaml"):
		// Without CI, it would ask before it replaces a node_modules that was installed elsewhere.
		install := add + "pnpm@" + pnpmVersion(repository, dir) + " && CI=true pnpm install --frozen-lockfile"
		return packageManager{install, "pnpm", "node"}, true
	case strings.Contains(head(repository, dir, "yarn.lock"), "__metadata:"):
		// Yarn 2 and later are not in the image, and may write no node_modules.
		return packageManager{add + "corepack && yarn install --immutable", "yarn", "yarn node"}, true
	case exists(repository, dir, "yarn.lock"):
		return packageManager{"yarn install --frozen-lockfile", "npm", "node"}, true
	default:
		return packageManager{"npm install", "npm", "node"}, false
	}
}

// pnpmVersion is the one that the package names, or else one that reads its lockfile.
func pnpmVersion(repository fs.FS, dir string) string {
	if pinned := pinnedPnpm().FindStringSubmatch(textIn(repository, dir, "package.json")); pinned != nil {
		return pinned[1]
	}
	switch lockfile := head(repository, dir, "pnpm-lock.yaml"); {
	case strings.HasPrefix(lockfile, "lockfileVersion: 5"):
		return "7"
	case strings.HasPrefix(lockfile, "lockfileVersion: '6"):
		return "8"
	default:
		return "10"
	}
}

// head is the beginning of a lockfile, which says what wrote it.
func head(repository fs.FS, dir, name string) string {
	const largestLockfile, length = 32 << 20, 1 << 10
	text := Text(repository, path.Join(dir, name), largestLockfile)
	return text[:min(len(text), length)]
}

func nodeProgram(repository fs.FS, dir string, p manifest.PackageJSON) string {
	programs := p.Programs()
	program := programs[likeliest(slices.Sorted(maps.Keys(programs)))]
	// "npm init" writes a main that may never have existed.
	if p.Scripts["build"] != "" || exists(repository, dir, p.Main) {
		program = cmp.Or(program, p.Main)
	}
	if program != "" {
		return program
	}
	return likeliest(programsIn(repository, dir, []string{".js", ".mjs", ".cjs"}, mentionsMCP))
}
