package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/moby/api/types/build"
	"github.com/moby/moby/client"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const runAndRemove = `docker rm -f "$(docker run -d "$0")"`

// buildRunAndRemove is what a scan of a Dockerfile is compared with.
func buildRunAndRemove(dir string) command {
	return shell(dir, `docker build -q -t "$0" . && `+runAndRemove+` && docker rmi "$0"`, dockerbed.Name())
}

func scanImages(results *table) {
	results.columns("Server", "rampart", "Docker", "Ratio")
	for _, server := range []struct{ name, about string }{
		{goFixture, ""},
		{"go-sdk-1.9.1-wildcard", ", on three addresses"},
		{"mcp-go-1.10.0", ", in two eras"},
		{"go-sdk-1.3.1", ", which has no body limit"},
	} {
		results.row("`"+server.name+"`"+server.about, func(t *testing.T) []string {
			image := dockerbed.Build(t, dockerbed.Repository(t, server.name))
			return ratio(medians(t, 5, rampart(t, t.TempDir(), "scan", "--image", image), shell("", runAndRemove, image)))
		})
	}
	results.row("`"+goFixture+"`, with the prober's image still to make", func(t *testing.T) []string {
		image := dockerbed.Build(t, dockerbed.Repository(t, goFixture))
		first := rampart(t, t.TempDir(), "scan", "--image", image)
		first.before = func() { dropProberImage(t) }
		return ratio(medians(t, 1, first, shell("", runAndRemove, image)))
	})
}

// dropProberImage makes the next scan the first of its binary. An image that a scan is using stays.
func dropProberImage(t *testing.T) {
	shell("", `docker images --format '{{.Repository}}:{{.Tag}}' rampart-prober | xargs -r docker rmi || true`).run(t)
}

func scanDockerfiles(results *table) {
	results.columns("Repository", "rampart", "Docker", "Ratio")
	compare := func(t *testing.T, dir string) []string {
		return ratio(medians(t, 3, rampart(t, dir, "scan"), buildRunAndRemove(dir)))
	}
	results.row("The server alone", func(t *testing.T) []string { return compare(t, dockerbed.Repository(t, goFixture)) })
	results.row("100,000 files that are not copied, and a token in `.git/config`", func(t *testing.T) []string {
		dir := addCheckoutToken(t, addFiles(t, dockerbed.Repository(t, goFixture), 2000, ".txt"))
		// Hard links are as many files to a reader, and much quicker to make and delete.
		shell(dir, `for n in $(seq 49); do cp -al other "other$n"; done`).run(t)
		return compare(t, dir)
	})
	results.row("`COPY . .` of 2,000 files", func(t *testing.T) []string {
		return compare(t, addFiles(t, goRepository(t, ""), 2000, ".txt"))
	})
	results.row("`COPY . .` of 2,000 files, and a token in `.git/config`", func(t *testing.T) []string {
		return compare(t, addCheckoutToken(t, addFiles(t, goRepository(t, ""), 2000, ".txt")))
	})
}

func growBuildCache(results *table) {
	results.columns("Repository", "`scan`", "The action", "`docker build`")
	for _, c := range []struct {
		name       string
		repository func(*testing.T) string
	}{
		{"40 MB that are not copied", func(t *testing.T) string { return dockerbed.Repository(t, goFixture) }},
		{"`COPY . .` of 40 MB, and a token in `.git/config`", func(t *testing.T) string {
			return addCheckoutToken(t, goRepository(t, ""))
		}},
	} {
		results.row(c.name, func(t *testing.T) []string {
			// Each gets a repository that the engine has not seen. BuildKit knows one by its folder's name.
			fresh := func() string {
				dir := filepath.Join(t.TempDir(), rand.Text())
				check(t, os.Rename(c.repository(t), dir))
				shell(dir, `head -c 40M /dev/urandom >data && echo "$0" >>server`, rand.Text()).run(t)
				return dir
			}
			return []string{
				cacheLeftBy(t, rampart(t, fresh(), "scan")),
				cacheLeftBy(t, step{Workspace: fresh()}),
				cacheLeftBy(t, buildRunAndRemove(fresh())),
			}
		})
	}
}

// cacheLeftBy is the size of the cache records that two runs of a task have used.
func cacheLeftBy(t *testing.T, builds task) string {
	engine, err := client.New(client.FromEnv)
	check(t, err)
	defer engine.Close()
	uses := map[string]int{}
	for _, record := range cacheRecords(t, engine) {
		uses[record.ID] = record.UsageCount
	}
	medians(t, 1, builds)
	var size int64
	for _, record := range cacheRecords(t, engine) {
		if before, existed := uses[record.ID]; !existed || record.UsageCount > before {
			size += record.Size
		}
	}
	return megabytes(float64(size))
}

func cacheRecords(t *testing.T, engine *client.Client) []build.CacheRecord {
	usage, err := engine.DiskUsage(t.Context(), client.DiskUsageOptions{BuildCache: true, Verbose: true})
	check(t, err)
	return usage.BuildCache.Items
}

func scanOtherTargets(results *table) {
	results.columns("Target", "Time")
	timed := func(t *testing.T, dir string, flags ...string) []string {
		return []string{duration(medians(t, 3, rampart(t, dir, append([]string{"scan"}, flags...)...))[0])}
	}
	results.row("A local `run`", func(t *testing.T) []string {
		return timed(t, t.TempDir(), "--run", testbed.Named(goFixture).Require(t).Installed, "--env", "PORT=0")
	})
	results.row("`container`", func(t *testing.T) []string {
		image := dockerbed.Build(t, dockerbed.Repository(t, goFixture))
		return timed(t, t.TempDir(), "--container", dockerbed.Start(t, image))
	})
}

func copyWorkspaces(results *table) {
	results.columns("Workspace", "rampart", "Docker", "Ratio")
	for _, size := range []struct {
		name  string
		files int
	}{{"The server alone", 0}, {"20,000 files, 40 MB", 20_000}} {
		results.row(size.name, func(t *testing.T) []string {
			dir := addFiles(t, dockerbed.Repository(t, goFixture), size.files, ".go")
			image := dockerbed.Image(t, dockerbed.Shell)
			ours := rampart(t, dir, "scan", "--image", image, "--run", "./server", "--env", "PORT=8000")
			const script = `id=$(docker create -e PORT=8000 "$0" /workspace/server)
				docker cp . "$id:/workspace" && docker start "$id" && docker rm -f "$id"`
			return ratio(medians(t, 1, ours, shell(dir, script, image)))
		})
	}
}
