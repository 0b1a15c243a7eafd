package testbed

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func client() Fixture { return Fixture{Name: "client", SDK: "go-sdk-1.9.1", Program: "client"} }

// ListTools names the tools that the official Go client finds at url, when it sends
// that Host and any further "Name: value" headers.
func ListTools(t testing.TB, url, host string, headers ...string) ([]string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	args := append([]string{url, host}, headers...)
	out, err := exec.CommandContext(ctx, client().Require(t).Installed, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the official client failed: %w: %s", err, out)
	}
	return strings.Fields(string(out)), nil
}
