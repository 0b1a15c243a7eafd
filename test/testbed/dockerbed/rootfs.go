package dockerbed

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A rootfs is a stand-in in the making. After its first error it does nothing more.
type rootfs struct {
	dir     string
	changes []string
	err     error
}

func (r *rootfs) do(step func() error) {
	if r.err == nil {
		r.err = step()
	}
}

func (r *rootfs) note(err error) { r.err = cmp.Or(r.err, err) }

func (r *rootfs) run(command *exec.Cmd) (printed string) {
	r.do(func() (err error) { printed, err = output(command); return err })
	return printed
}

func (r *rootfs) change(format string, args ...any) {
	r.changes = append(r.changes, fmt.Sprintf(format, args...))
}

func (r *rootfs) add(from, to string) {
	r.do(func() error { return copyTree(from, filepath.Join(r.dir, to)) })
}

func (r *rootfs) write(name, text string) {
	r.do(func() error { return os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755) })
	r.do(func() error { return os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o755) })
}

// find returns the real path of a program.
func (r *rootfs) find(program string) (file string) {
	r.do(func() (err error) { file, err = exec.LookPath(program); return err })
	r.do(func() (err error) { file, err = filepath.EvalSymlinks(file); return err })
	return file
}

// addLibraries adds what the programs load, each at its own path.
func (r *rootfs) addLibraries(programs ...string) {
	listing, _ := exec.Command("ldd", programs...).Output() // It fails on a static program, which needs nothing.
	for word := range strings.FieldsSeq(string(listing) + " " + loaderOf(programs[len(programs)-1])) {
		isLibrary := filepath.IsAbs(word) && !strings.HasSuffix(word, ":")
		_, missing := os.Lstat(filepath.Join(r.dir, word))
		if isLibrary && missing != nil {
			r.add(word, word)
		}
	}
}

func (r *rootfs) addProgram(from, to string) {
	r.add(from, to)
	r.addLibraries(from)
}

// loaderOf finds the loader of a position-independent program, for which ldd lists nothing.
func loaderOf(program string) string {
	binary, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer binary.Close()
	section := binary.Section(".interp")
	if section == nil {
		return ""
	}
	name, _ := io.ReadAll(section.Open())
	return strings.TrimRight(string(name), "\x00")
}

func (r *rootfs) importAs(name string) error {
	args := []string{"-ec", `tar -C "$0" --owner=0 --group=0 -c . | docker import "$@"`, r.dir}
	for _, change := range r.changes {
		args = append(args, "--change", change)
	}
	r.run(exec.Command("sh", append(args, "-", name)...))
	return r.err
}
