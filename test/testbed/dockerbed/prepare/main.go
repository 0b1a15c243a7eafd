// Prepare makes the images that the Docker tests use, so that no test's clock includes them.
package main

import (
	"log"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func main() {
	if err := dockerbed.Prepare(); err != nil {
		log.Fatal(err)
	}
}
