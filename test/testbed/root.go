package testbed

import (
	"os"
	"path/filepath"
)

// root is found before any test can change the working folder. Under -trimpath, runtime.Caller would not know it.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Root is the top of rampart's checkout, in which the process must have started.
func Root() string { return root }
