// Install downloads and builds the real SDK servers that tests and benchmarks run.
package main

import (
	"context"
	"log"

	"github.com/rampart/rampart/test/testbed"
)

func main() {
	if err := testbed.Install(context.Background()); err != nil {
		log.Fatal(err)
	}
}
