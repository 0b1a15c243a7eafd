// The official Go client: prints the names of the tools at a URL, asked for under a given Host and headers.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type underHost string

func (host underHost) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host = string(host)
	for _, header := range os.Args[3:] {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	return new(http.Transport).RoundTrip(r)
}

func main() {
	url, client := os.Args[1], &http.Client{Transport: underHost(os.Args[2])}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client}
	if strings.HasSuffix(url, "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: url, HTTPClient: client}
	}
	ctx := context.Background()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1.0.0"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, tool := range listed.Tools {
		fmt.Println(tool.Name)
	}
}
