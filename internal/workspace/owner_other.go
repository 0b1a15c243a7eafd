//go:build !unix

package workspace

func giveToOwner(_, _ string) {}
