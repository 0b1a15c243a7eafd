// Command api serves the stand-in for GitHub on loopback, from the state in its argument, and prints its URL.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/rampart/rampart/test/githubtest"
)

func main() {
	var state githubtest.State
	if err := json.Unmarshal([]byte(os.Args[1]), &state); err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, githubtest.New(state)))
}
