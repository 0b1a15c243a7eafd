package testbed

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// OwnAddress is the address, beside loopback, that a test has under [Isolated].
const OwnAddress = "192.0.2.1"

const isolatedVariable = "RAMPART_TESTBED_ISOLATED"

func isolated() bool { return os.Getenv(isolatedVariable) != "" }

// Isolated runs the body of a top-level test in a process with a network namespace
// of its own, where a server can bind every interface and still be reached by nobody else.
func Isolated(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	if isolated() {
		body(t)
		return
	}
	// In the namespace, a missing fixture would be a failure and not a skip.
	for _, f := range installable() {
		f.Require(t)
	}
	inNamespace := func(command ...string) *exec.Cmd {
		script := fmt.Sprintf(`ip link set lo up && ip address add %s/32 dev lo && exec "$@"`, OwnAddress)
		args := append([]string{"--map-root-user", "--net", "sh", "-c", script, "sh"}, command...)
		return exec.CommandContext(t.Context(), "unshare", args...)
	}
	if out, err := inNamespace("true").CombinedOutput(); err != nil {
		Missing(t, fmt.Sprintf("a network namespace needs Linux, unshare and ip: %v %s", err, out))
	}
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	cmd := inNamespace(os.Args[0], "-test.run="+pattern, fmt.Sprint("-test.v=", testing.Verbose()))
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", "RAMPART_REQUIRE_TESTBED=1")
	out, err := cmd.CombinedOutput()
	t.Logf("in the namespace:\n%s", out)
	check(t, err)
}
