//go:build !unix

package scan

func giveToOwner(_, _ string) {}
