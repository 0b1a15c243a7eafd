package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

// BenchmarkLocate finds one server and its routes among 50,000 source files of 4 kB, with 200 ignore rules.
func BenchmarkLocate(b *testing.B) {
	const files = 50_000
	filler := strings.Repeat(
		"// Adds the expression's terms.\nexport function sum(terms: number[]) { return terms.reduce(add, 0) ?? \"none\"; }\n",
		36,
	)
	for _, installed := range []int{45_000, 5_000} {
		b.Run(fmt.Sprint(installed, " in node_modules"), func(b *testing.B) {
			dir := b.TempDir()
			must(b, testbed.Named("ts-1.32-cors").WriteSource(dir))
			repository := tree{"Dockerfile": "FROM node\nCOPY . .\nCMD npm start"}
			for i := range 200 {
				repository[".gitignore"] += fmt.Sprintf("*.generated%d\n", i)
			}
			for i := range files {
				top, text := "src", filler
				if i < installed {
					top = "node_modules"
				}
				if i%100 == 0 {
					text += "import express from 'express';\n" // a clue, so the file is parsed
				}
				repository[fmt.Sprintf("%s/p%d/d%d/f%d.ts", top, i/500, i/10, i)] = text
			}
			repository.write(b, dir)
			for b.Loop() {
				project := open(b, dir, source.Settings{Builds: true})
				routes, got := project.Routes(), project.Locate(probed("echo", capture.Streamable)).Anchor
				if len(routes) == 0 || got.String() != "server.mjs:24" {
					b.Fatal("found", routes, got)
				}
			}
		})
	}
}
