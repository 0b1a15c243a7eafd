// Package tools makes the MCP server that every sample serves.
package tools

import (
	"os"

	"github.com/mark3labs/mcp-go/server"
)

func Server() *server.MCPServer {
	return server.NewMCPServer("sample", "1.0.0", server.WithToolCapabilities(false))
}

func Address() string { return "127.0.0.1:" + os.Getenv("PORT") }
