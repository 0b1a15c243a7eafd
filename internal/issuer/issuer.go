// Package issuer is an OAuth identity provider that lives for one scan. It listens on loopback beside the server,
// has keys that nothing else trusts, and approves whoever asks.
package issuer

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/rampart/rampart/internal/capture"
)

// DefaultAudience is what {audience} stands for, unless the user names another.
const DefaultAudience = "https://mcp.example/mcp"

// issuerPath keeps the issuer's name from changing in libraries that add a slash to a URL with no path.
const issuerPath = "/issuer"

// A Config says what the user has told the server, or rampart, about its tokens.
type Config struct {
	// HTTPS serves TLS under a CA of the issuer's own.
	HTTPS bool `json:"https,omitempty"`
	// Audience and Scopes are empty when they are to be learned from the server.
	Audience string   `json:"audience,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

// Settings are what a server is told, in order to trust the issuer.
type Settings struct {
	URL           string `json:"url"`
	JWKS          string `json:"jwks"`
	Introspection string `json:"introspection"`
	Audience      string `json:"audience"`
	// CA is a PEM certificate, and empty without HTTPS.
	CA []byte `json:"ca,omitempty"`
}

// An Issuer is a running identity provider. It is safe for concurrent use.
type Issuer struct {
	Config Config

	origin  url.URL
	port    uint16
	ca      []byte
	server  *http.Server
	onToken func(token string)
	// key is the published one. strangerKey has the same id, and is published only where no server should look.
	key, strangerKey func() jose.JSONWebKey

	mu       sync.Mutex
	tokens   map[string]issued
	grants   map[string]approval
	requests capture.IssuerRequests
}

// Start listens on a free loopback port. The key is made in the background, while the server starts.
// Each token that the server is given, as a proxy is, goes to onToken first.
func Start(config Config, onToken func(token string)) (*Issuer, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("starting the test issuer: %w", err)
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	i := &Issuer{
		Config:  config,
		onToken: onToken,
		origin:  url.URL{Scheme: "http", Host: address.String()},
		port:    address.Port(),
		key:     sync.OnceValue(newKey),
		tokens:  map[string]issued{},
		grants:  map[string]approval{},
	}
	i.strangerKey = sync.OnceValue(func() jose.JSONWebKey { return otherKey(i.key()) })
	i.server = &http.Server{
		Handler:     http.HandlerFunc(i.serve),
		ReadTimeout: time.Minute,
		ConnState:   i.countConnection,
		ErrorLog:    log.New(io.Discard, "", 0),
	}
	var accepted net.Listener = listener
	if config.HTTPS {
		certificate, ca, err := newCertificate()
		if err != nil {
			listener.Close()
			return nil, fmt.Errorf("making the test issuer's certificate: %w", err)
		}
		i.origin.Scheme, i.ca = "https", ca
		accepted = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	go i.key()
	go func() { _ = i.server.Serve(accepted) }() // It ends with Close.
	return i, nil
}

// Close stops listening.
func (i *Issuer) Close() { _ = i.server.Close() }

// Port is where the issuer listens.
func (i *Issuer) Port() uint16 { return i.port }

// URL is the issuer's name in tokens and in discovery.
func (i *Issuer) URL() string { return i.origin.String() + issuerPath }

// Owns reports whether a URL leads to the issuer.
func (i *Issuer) Owns(u *url.URL) bool { return u.Scheme == i.origin.Scheme && u.Host == i.origin.Host }

// Settings returns the values of the placeholders.
func (i *Issuer) Settings() Settings {
	return Settings{
		URL:           i.URL(),
		JWKS:          i.URL() + "/jwks",
		Introspection: i.URL() + "/introspect",
		Audience:      cmp.Or(i.Config.Audience, DefaultAudience),
		CA:            i.ca,
	}
}
