// Package quickinit spares every rampart command the milliseconds that testcontainers spends
// in an init function on listing the machine's processes, only to name a session for Ryuk.
//
// Go initializes packages in the order of their import paths, dependencies aside, so this
// one runs first and hides the process table. Its importer shows it again with [Undo].
package quickinit

import "os"

const processTable = "HOST_PROC"

var before, wasSet = os.LookupEnv(processTable)

func init() { _ = os.Setenv(processTable, os.DevNull) }

// Undo puts the environment back as it was.
func Undo() {
	if _ = os.Unsetenv(processTable); wasSet {
		_ = os.Setenv(processTable, before)
	}
}
