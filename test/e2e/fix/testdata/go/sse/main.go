package main

import (
	"log"

	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func main() {
	s := server.NewSSEServer(tools.Server())
	log.Fatal(s.Start(tools.Address()))
}
