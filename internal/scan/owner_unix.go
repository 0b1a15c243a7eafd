//go:build unix

package scan

import (
	"os"
	"syscall"
)

// giveToOwner undoes what running as root does to a workspace, as the action must.
func giveToOwner(workspace, path string) {
	info, err := os.Stat(workspace)
	if err != nil || os.Geteuid() != 0 || !inside(workspace, path) {
		return
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(path, int(owner.Uid), int(owner.Gid)) // some mounts have no owners
	}
}
