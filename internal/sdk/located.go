package sdk

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// These SDKs are only located: they have no version, explanation or snippet.

func rustSDK() SDK {
	return SDK{
		ID: "rust", Title: "rmcp", Language: syntax.Rust,
		Imports: []string{"rmcp"},
		Markers: []Marker{
			{Role: capture.BuildsTransport, Name: "StreamableHttpService", Then: `(::<.*>)?::new\(`, Eras: streamable},
			{Role: capture.BuildsTransport, Name: "SseServer", Then: `::(new|serve|serve_with_config)\(`, Eras: sse},
			{Role: capture.GrantsCORS, Name: "CorsLayer", Then: `::\w+\(`},
		},
	}
}

func javaSDK() SDK {
	transport := func(name string, eras []capture.Era) Marker {
		m := builds(name, eras)
		m.Then = `\s*(\.\s*builder\s*)?\(`
		return m
	}
	markers := []Marker{corsHeader, {Role: capture.GrantsCORS, Name: "addCorsMappings"}}
	for _, stack := range []string{"HttpServlet", "WebMvc", "WebFlux"} {
		markers = append(markers,
			transport(stack+"StreamableServerTransportProvider", streamable),
			transport(stack+"StatelessServerTransport", streamable),
			transport(stack+"SseServerTransportProvider", sse),
		)
	}
	return SDK{
		ID: "java", Title: "MCP Java SDK", Language: syntax.Java,
		Imports: []string{"io.modelcontextprotocol", "org.springframework.ai.mcp"},
		Markers: markers,
	}
}

func cSharpSDK() SDK {
	return SDK{
		ID: "csharp", Title: "MCP C# SDK", Language: syntax.CSharp,
		// Its extension methods need no using directive.
		Imports: []string{"AddMcpServer", "MapMcp"},
		Markers: []Marker{
			{Role: capture.BuildsTransport, Name: "WithHttpTransport"},
			builds("MapMcp", nil),
			{Role: capture.GrantsCORS, Name: "AddCors"},
		},
	}
}
