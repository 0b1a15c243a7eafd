package main

import (
	"log"

	"github.com/gin-gonic/gin"
	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func main() {
	r := gin.New()
	r.Any("/mcp", gin.WrapH(server.NewStreamableHTTPServer(tools.Server())))
	log.Fatal(r.Run(tools.Address()))
}
