package main

import (
	"log"
	"net"

	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func main() {
	second, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go serve(second)
	log.Fatal(server.NewStreamableHTTPServer(tools.Server()).Start(tools.Address()))
}
