package engine

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

const (
	self = "/proc/self/exe"
	// Where the prober's image has its files.
	binaryPath = "/rampart"
	libraryDir = "/lib"
	trustStore = "/etc/ssl/certs/ca-certificates.crt"
)

// executableID tells this binary from any other without reading all of it.
func executableID() (string, error) {
	binary, err := elf.Open(self)
	if err != nil {
		return "", err
	}
	defer binary.Close()
	var identity []byte
	if note := binary.Section(".note.go.buildid"); note != nil {
		identity, err = note.Data()
	} else {
		identity, err = os.ReadFile(self)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(identity)), err
}

// executableFiles maps what this binary needs in an empty image to where it is here. A plain
// `go build` links against the C library, so that comes along, with its loader.
func executableFiles() (map[string]string, error) {
	sources, err := sharedLibraries()
	if err != nil {
		return nil, err
	}
	sources[binaryPath] = self
	if _, err := os.Stat(trustStore); err == nil {
		sources[trustStore] = trustStore
	}
	return sources, nil
}

// sharedLibraries maps the names that the loader will seek to the files that this process has loaded.
func sharedLibraries() (map[string]string, error) {
	libraries := map[string]string{}
	binary, err := elf.Open(self)
	if err != nil {
		return nil, err
	}
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			if err != nil {
				return nil, err
			}
			loader := strings.TrimRight(string(name), "\x00")
			libraries[loader] = loader
		}
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	for mapping := range strings.Lines(string(mappings)) {
		if _, file, ok := strings.Cut(strings.TrimSpace(mapping), " /"); ok {
			if name := soname("/" + file); name != "" {
				libraries[path.Join(libraryDir, name)] = "/" + file
			}
		}
	}
	return libraries, err
}

// soname is empty for a file that is no library.
func soname(file string) string {
	library, err := elf.Open(file)
	if err != nil {
		return ""
	}
	defer library.Close()
	names, _ := library.DynString(elf.DT_SONAME)
	return strings.Join(names, "")
}
