package dockerbed

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

// A Private registry serves only those who have logged in.
type Private struct {
	// Address is on the engine's loopback, where plain HTTP is allowed.
	Address string
	// Config is a DOCKER_CONFIG folder as `docker login` leaves it.
	Config string
}

// PrivateRegistry starts a registry for the length of the test.
func PrivateRegistry(t testing.TB) Private {
	t.Helper()
	const user, password = "ci", "registry-password"
	r := Private{Address: loopbackAddress(), Config: t.TempDir()}
	login := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	Write(t, r.Config, map[string]string{
		"htpasswd":    user + ":" + string(must[[]byte](t)(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))),
		"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.Address, login),
	})
	id := Start(t, "--network", "host", "-v", r.Config+"/htpasswd:/htpasswd", "-e", "REGISTRY_HTTP_ADDR="+r.Address,
		"-e", "REGISTRY_AUTH=htpasswd", "-e", "REGISTRY_AUTH_HTPASSWD_REALM=test",
		"-e", "REGISTRY_AUTH_HTPASSWD_PATH=/htpasswd", Image(t, Registry))
	AwaitLog(t, id, "listening on")
	return r
}

// Push stores an image in the registry, and returns its name there, which the engine does not have.
func (r Private) Push(t testing.TB, image string) string {
	t.Helper()
	name := r.Address + "/server:1"
	Docker(t, "tag", image, name)
	Docker(t, "--config", r.Config, "push", "--quiet", name)
	Docker(t, "rmi", name)
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", name).Run() }) // The test may not have pulled it.
	return name
}

// ExhaustedRegistry returns the address of a registry that answers as Docker Hub does past its limit on pulls.
func ExhaustedRegistry(t testing.TB) string {
	t.Helper()
	image, address := Image(t, Shell), loopbackAddress()
	program := Program(t, "./test/testbed/dockerbed/testdata/exhausted")
	AwaitLog(t, Start(t, "--network", "host", "-v", program+":/exhausted", image, "/exhausted", address), "listening on")
	return address
}

// loopbackAddress is below the ports that the kernel hands out.
func loopbackAddress() string { return fmt.Sprintf("127.0.0.1:%d", 20000+rand.N(10000)) }
