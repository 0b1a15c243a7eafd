package signin

import (
	"net/url"
	"slices"
	"strings"
)

// Resource is the metadata of a protected resource (RFC 9728).
type Resource struct {
	Resource string   `json:"resource"`
	Servers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// Given reports whether the document is resource metadata at all, and no other JSON.
func (r Resource) Given() bool { return r.Resource != "" || len(r.Servers) > 0 }

// Metadata is that of an authorization server (RFC 8414).
type Metadata struct {
	Issuer           string   `json:"issuer"`
	Authorization    string   `json:"authorization_endpoint"`
	Token            string   `json:"token_endpoint"`
	Registration     string   `json:"registration_endpoint"`
	ResponseTypes    []string `json:"response_types_supported"`
	GrantTypes       []string `json:"grant_types_supported"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
}

// ResourceURLs are where a client looks for an endpoint's metadata when the challenge does not say, in order.
func ResourceURLs(endpoint *url.URL) []*url.URL {
	const wellKnown = "/.well-known/oauth-protected-resource"
	return withPaths(endpoint, wellKnown+strings.TrimSuffix(endpoint.Path, "/"), wellKnown)
}

// MetadataURLs are where a client looks for an authorization server's metadata, in order.
func MetadataURLs(server *url.URL) []*url.URL {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	path := strings.TrimSuffix(server.Path, "/")
	return withPaths(server, oauth+path, openID+path, path+openID)
}

func withPaths(base *url.URL, paths ...string) []*url.URL {
	var all []*url.URL
	for _, path := range slices.Compact(paths) {
		all = append(all, &url.URL{Scheme: base.Scheme, Host: base.Host, Path: path})
	}
	return all
}
