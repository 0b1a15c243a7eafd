package main

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func scanTargets(b *testing.B) {
	dockerbed.Require(b)
	for _, name := range []string{"go-sdk-1.9.1", "go-sdk-1.9.1-wildcard", "go-sdk-1.3.1", "mcp-go-1.10.0"} {
		b.Run("image/"+name, func(b *testing.B) {
			image := dockerbed.Build(b, dockerbed.Repository(b, name))
			bare := command{args: []string{"sh", "-c", `docker rm -f "$(docker run -d "$0")"`, image}}
			times := medians(b, 11, rampart(b, b.TempDir(), "scan", "--image", image), bare)
			b.ReportMetric(times[0]/times[1], "ratio")
		})
	}
	const name = "go-sdk-1.9.1"
	b.Run("dockerfile", func(b *testing.B) { medians(b, 5, rampart(b, dockerbed.Repository(b, name), "scan")) })
	b.Run("container", func(b *testing.B) {
		container := dockerbed.Start(b, dockerbed.Build(b, dockerbed.Repository(b, name)))
		medians(b, 5, rampart(b, b.TempDir(), "scan", "--container", container))
	})
	b.Run("process", func(b *testing.B) {
		medians(b, 5, rampart(b, b.TempDir(), "scan", "--run", testbed.Named(name).Require(b).Installed, "--env", "PORT=0"))
	})
	for _, files := range []int{0, 20000} {
		b.Run(fmt.Sprint("image-and-run/", files, "-files"), func(b *testing.B) {
			dir, filler := b.TempDir(), map[string]string{}
			for n := range files {
				filler[fmt.Sprintf("src/%d/%d.go", n/100, n)] = strings.Repeat("// filler\n", 200)
			}
			dockerbed.Write(b, dir, filler)
			dockerbed.Copy(b, testbed.Named(name).Require(b).Installed, dir+"/server")
			medians(b, 3, rampart(b, dir, "scan", "--image", dockerbed.Image(b, dockerbed.Shell), "--run", "./server", "--env", "PORT=8000"))
		})
	}
}

// runAction measures what a user's job pays: the image, and one step in it.
func runAction(b *testing.B) {
	dockerbed.Require(b)
	b.Run("cold-build", func(b *testing.B) {
		dockerbed.ActionImage(b) // for its base images
		// A stand-in for the Go image comes with a warm build cache.
		const build = `sed 's|^WORKDIR .*|&\nENV GOCACHE=/tmp/cold|' Dockerfile | docker build --no-cache -t "$0" -f - .`
		tag := dockerbed.Name()
		took, _ := command{dir: dockerbed.Root(), args: []string{"sh", "-c", build, tag}}.run(b)
		defer dockerbed.Docker(b, "rmi", tag)
		size, _ := strconv.ParseFloat(strings.TrimSpace(dockerbed.Docker(b, "inspect", "-f", "{{.Size}}", tag)), 64)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(took.Seconds(), "s")
		b.ReportMetric(size/(1<<20), "MB")
	})
	b.Run("step", func(b *testing.B) {
		const rounds = 5
		step := dockerbed.Step{Workspace: dockerbed.Repository(b, "go-sdk-1.9.1")}
		dockerbed.RunAction(b, step)
		started := time.Now()
		for range rounds {
			if result := dockerbed.RunAction(b, step); result.Code != 0 {
				b.Fatal(result.Log)
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(time.Since(started).Milliseconds())/rounds, "ms")
	})
}

// scanUnderLoad counts the different results of many runs against one server, with every core kept busy.
func scanUnderLoad(b *testing.B) {
	const runs = 200
	steady := func(b *testing.B, c command) {
		for range runtime.NumCPU() {
			go func() {
				for ctx := b.Context(); ctx.Err() == nil; { //nolint:revive // Spinning is the point.
				}
			}()
		}
		results := map[string]int{}
		for range runs {
			_, out := c.run(b)
			r, err := audit.ReadReport(bytes.NewReader(out))
			if err != nil {
				b.Fatal(err)
			}
			statuses := map[string]string{}
			for id, outcome := range r.Rules {
				statuses[string(id)] = string(outcome.Status)
			}
			results[fmt.Sprint(r.Reach, len(r.Tested.Places), statuses)]++
		}
		if len(results) > 1 {
			b.Errorf("the results differ: %v", results)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(results)), "different-results")
	}
	b.Run("scan/go-sdk-1.9.1-wildcard", func(b *testing.B) {
		dockerbed.Require(b)
		steady(b, rampart(b, b.TempDir(), "scan", "--json", "--image", dockerbed.Build(b, dockerbed.Repository(b, "go-sdk-1.9.1-wildcard"))))
	})
	for _, name := range []string{"go-sdk-1.9.1-sse", "mcp-go-1.10.0", "ts-1.32-cors", "py-mcp-1.28"} {
		b.Run("probe/"+name, func(b *testing.B) {
			steady(b, rampart(b, b.TempDir(), "probe", "--json", testbed.Named(name).Require(b).Serve(b).URL))
		})
	}
}
