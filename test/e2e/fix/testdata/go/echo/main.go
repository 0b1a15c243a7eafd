package main

import (
	"log"

	"github.com/labstack/echo/v4"
	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func main() {
	e := echo.New()
	e.Any("/mcp", echo.WrapHandler(server.NewStreamableHTTPServer(tools.Server())))
	log.Fatal(e.Start(tools.Address()))
}
