// A sound MCP server that imports net/http/pprof, serves the default mux, and takes its token as a flag.
package main

import (
	"flag"
	"log"
	"net/http"
	_ "net/http/pprof"

	"github.com/rampart/rampart/internal/refserver"
)

func main() {
	token := flag.String("token", "", "the token that callers must send")
	flag.Parse()
	if len(*token) < 32 {
		log.Fatal("the token is too short")
	}
	http.Handle("/", refserver.New(refserver.Policy{Tokens: []string{*token}}))
	log.Fatal(http.ListenAndServe("127.0.0.1:0", nil))
}
