package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const metadataPath = "/.well-known/oauth-protected-resource/mcp"

type args struct {
	Text string `json:"text"`
}

func main() {
	issuer, audience := os.Getenv("OIDC_ISSUER"), os.Getenv("OIDC_AUDIENCE")
	provider, err := oidc.NewProvider(context.Background(), issuer)
	if err != nil {
		log.Fatal(err)
	}
	verifier := provider.Verifier(&oidc.Config{ClientID: audience, SkipClientIDCheck: audience == ""})
	verify := func(ctx context.Context, text string, _ *http.Request) (*auth.TokenInfo, error) {
		token, err := verifier.Verify(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", auth.ErrInvalidToken, err)
		}
		var claims struct{ Scope string }
		err = token.Claims(&claims)
		return &auth.TokenInfo{UserID: token.Subject, Scopes: strings.Fields(claims.Scope), Expiration: token.Expiry}, err
	}

	s := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1.0.0"}, nil)
	mcp.AddTool(s, &mcp.Tool{Name: "echo", Description: "Echo text"}, func(_ context.Context, _ *mcp.CallToolRequest, a args) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: a.Text}}}, nil, nil
	})
	get := func(*http.Request) *mcp.Server { return s }
	base := "http://localhost:" + os.Getenv("PORT")
	options := &auth.RequireBearerTokenOptions{ResourceMetadataURL: base + metadataPath, Scopes: []string{"mcp:tools"}}
	metadata := &oauthex.ProtectedResourceMetadata{Resource: base + "/mcp", AuthorizationServers: []string{issuer}}
	http.Handle("/mcp", auth.RequireBearerToken(verify, options)(mcp.NewStreamableHTTPHandler(get, nil)))
	http.Handle(metadataPath, auth.ProtectedResourceMetadataHandler(metadata))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
