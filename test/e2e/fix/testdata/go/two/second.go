package main

import (
	"log"
	"net"
	"net/http"

	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func serve(listener net.Listener) {
	http.Handle("/mcp", server.NewStreamableHTTPServer(tools.Server()))
	log.Fatal(http.Serve(listener, nil))
}
