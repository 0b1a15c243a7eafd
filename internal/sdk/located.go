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
			{Role: capture.BuildsTransport, Name: "StreamableHttpService", Then: `(::<.*>)?::new\(`, Eras: streamable, Anywhere: true},
			{Role: capture.BuildsTransport, Name: "SseServer", Then: `::(new|serve|serve_with_config)\(`, Eras: sse, Anywhere: true},
			{Role: capture.GrantsCORS, Name: "CorsLayer", Then: `::\w+\(`, Anywhere: true},
		},
	}
}

func javaSDK() SDK {
	markers := []Marker{corsHeader, {Role: capture.GrantsCORS, Name: "addCorsMappings", Anywhere: true}}
	for _, stack := range []string{"HttpServlet", "WebMvc", "WebFlux"} {
		const built = `\s*(\.\s*builder\s*)?\(`
		markers = append(markers,
			Marker{Role: capture.BuildsTransport, Name: stack + "StreamableServerTransportProvider", Then: built, Eras: streamable},
			Marker{Role: capture.BuildsTransport, Name: stack + "StatelessServerTransport", Then: built, Eras: streamable},
			Marker{Role: capture.BuildsTransport, Name: stack + "SseServerTransportProvider", Then: built, Eras: sse},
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
			{Role: capture.BuildsTransport, Name: "WithHttpTransport", Anywhere: true},
			builds("MapMcp", nil),
			{Role: capture.GrantsCORS, Name: "AddCors", Anywhere: true},
		},
	}
}
