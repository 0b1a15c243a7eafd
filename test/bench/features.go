package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const (
	oidcFixture = "go-sdk-oidc"
	// lastRoute is in the report only if the routes were found.
	lastRoute = "/api/list499"
)

// withRoutes is a repository whose server has 500 routes besides MCP, each with a reply of its own.
func withRoutes(t *testing.T) string {
	const route = `http.HandleFunc("GET /api/list%d", func(w http.ResponseWriter, _ *http.Request) {
		w.Write([]byte("[%[1]d]"))
	})`
	return goRepository(t, repeated(500, route))
}

// stdioByDefault is a repository whose server speaks HTTP only when a flag says so.
func stdioByDefault(t *testing.T) string {
	return goRepository(t, `transport := flag.String("transport", "stdio", "stdio or http")
		flag.Parse()
		if *transport != "http" {
			log.Fatal(s.Run(context.Background(), &mcp.StdioTransport{}))
		}`, "flag")
}

// scanOf builds a repository's image once, so that only the scan is timed.
func scanOf(t *testing.T, dir string, flags ...string) command {
	return rampart(t, dir, slices.Concat([]string{"scan", "--image", dockerbed.Build(t, dir)}, flags)...)
}

func scanRoutes(results *table) {
	results.columns("Server", "With them", "Without", "Added")
	results.row("Go SDK, 500 routes", func(t *testing.T) []string {
		with := rampart(t, withRoutes(t), "scan", "--json")
		with.prints = lastRoute
		return difference(medians(t, 3, with, rampart(t, goRepository(t, ""), "scan", "--json")))
	})
	results.row("Express, 500 routes, as a local process", func(t *testing.T) []string {
		scan := func(statements string) command {
			dir, flags := nodeRepository(t, statements)
			return rampart(t, dir, append([]string{"scan", "--json"}, flags...)...)
		}
		with := scan(repeated(500, `app.get("/api/list%d", (req, res) => res.json([%[1]d]));`))
		with.prints = lastRoute
		return difference(medians(t, 1, with, scan("")))
	})
	results.row("Go SDK, 50 silent ports", func(t *testing.T) []string {
		dir := goRepository(t, `for range 50 {
			listener, _ := net.Listen("tcp", "127.0.0.1:0")
			defer listener.Close()
		}`, "net")
		return difference(medians(t, 1, rampart(t, dir, "scan"), rampart(t, goRepository(t, ""), "scan")))
	})
}

func scanWithIssuer(results *table) {
	results.columns("Server", "With the issuer", "Without", "Added")
	results.row("Go SDK, which ignores the issuer", func(t *testing.T) []string {
		without := scanOf(t, goRepository(t, ""))
		with := without
		with.args = slices.Concat(without.args, []string{"--env", "UNUSED={issuer}"})
		return difference(medians(t, 5, with, without))
	})
	results.row("Go SDK with go-oidc, beside one with a fixed token", func(t *testing.T) []string {
		var env []string
		for _, variable := range testbed.Named(oidcFixture).IssuerEnv {
			env = append(env, "--env", variable)
		}
		const bearer = "go-sdk-1.9.1-bearer"
		return difference(medians(t, 3,
			scanOf(t, dockerbed.Repository(t, oidcFixture), env...),
			scanOf(t, dockerbed.Repository(t, bearer), "--token", testbed.Named(bearer).Token)))
	})
}

func searchSettings(results *table) {
	results.columns("Server", "Settings found", "Settings given", "Added")
	results.row("Speaks stdio unless it gets a flag", func(t *testing.T) []string {
		dir := stdioByDefault(t)
		return difference(medians(t, 1, rampart(t, dir, "scan"), rampart(t, dir, "scan", "--args=-transport http")))
	})
	results.row("Exits without two variables", func(t *testing.T) []string {
		dir := goRepository(t, `if os.Getenv("SERVICE_URL") == "" {
			log.Fatal("SERVICE_URL is required")
		}
		if os.Getenv("SERVICE_API_KEY") == "" {
			log.Fatal("SERVICE_API_KEY is required")
		}`)
		given := rampart(t, dir, "scan", "--env", "SERVICE_URL=http://a.invalid", "--env", "SERVICE_API_KEY=x")
		return difference(medians(t, 1, rampart(t, dir, "scan"), given))
	})
}

func initAndFix(results *table) {
	results.columns("Command", "Time", "`scan`", "Ratio")
	for _, size := range []struct {
		name  string
		files int
	}{{"", 0}, {", among 5,000 source files", 5000}} {
		results.row("`init` with a Dockerfile"+size.name, func(t *testing.T) []string {
			dir := addFiles(t, dockerbed.Repository(t, goFixture), size.files, ".go")
			shell(dir, "git init -q").run(t)
			initialize, scan := rampart(t, dir, "init"), rampart(t, dir, "scan")
			initialize.before = func() {
				check(t, os.RemoveAll(filepath.Join(dir, ".rampart.yml")))
				check(t, os.RemoveAll(filepath.Join(dir, ".github")))
			}
			return ratio(medians(t, 1, initialize, scan))
		})
		results.row("`fix --diff` of Express as a local process"+size.name, func(t *testing.T) []string {
			dir, flags := nodeRepository(t, "")
			addFiles(t, dir, size.files, ".js")
			fix := rampart(t, dir, append([]string{"fix", "--diff"}, flags...)...)
			fix.failure, fix.prints = 0, "+++ b/"
			return ratio(medians(t, 1, fix, rampart(t, dir, append([]string{"scan"}, flags...)...)))
		})
	}
}

// runAction measures what a job pays once it has the image.
func runAction(results *table) {
	results.columns("Repository", "The step", "`scan`", "Added")
	compare := func(t *testing.T, dir string, env ...string) []string {
		action := step{Workspace: dir, With: map[string]string{"env": strings.Join(env, "\n")}}
		args := []string{"scan"}
		for _, variable := range env {
			args = append(args, "--env", variable)
		}
		return difference(medians(t, 1, action, rampart(t, dir, args...)))
	}
	results.row("The server alone", func(t *testing.T) []string { return compare(t, dockerbed.Repository(t, goFixture)) })
	results.row("500 routes", func(t *testing.T) []string { return compare(t, withRoutes(t)) })
	results.row("The issuer", func(t *testing.T) []string {
		return compare(t, dockerbed.Repository(t, oidcFixture), testbed.Named(oidcFixture).IssuerEnv...)
	})
	results.row("The search for settings", func(t *testing.T) []string { return compare(t, stdioByDefault(t)) })
}

func buildAction(results *table) {
	results.columns("Image", "Build", "Size")
	results.row("The action's", func(t *testing.T) []string {
		dockerbed.ActionImage(t) // For its base images.
		// A stand-in for the Go image comes with a warm build cache.
		const build = `sed 's|^WORKDIR .*|&\nENV GOCACHE=/tmp/cold|' Dockerfile | docker build --no-cache -t "$0" -f - .`
		tag := dockerbed.Name()
		took := shell(testbed.Root(), build, tag).time(t)
		defer dockerbed.Docker(t, "rmi", tag)
		return []string{duration(took), megabytes(number(t, dockerbed.Docker(t, "inspect", "-f", "{{.Size}}", tag)))}
	})
}
