//go:build unix

package workspace

import (
	"os"
	"syscall"
)

// giveToOwner undoes what running as root does to a workspace, as the action must.
func giveToOwner(root, path string) {
	info, err := os.Stat(root)
	_, inside := Rel(root, path)
	if err != nil || os.Geteuid() != 0 || !inside {
		return
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(path, int(owner.Uid), int(owner.Gid)) // some mounts have no owners
	}
}
