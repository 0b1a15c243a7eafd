// Echo is an MCP server that repeats all that it was given, in its log and in every reply.
// ECHO_MODE is "serve", "refuse" to answer 401 to all, or "exit" to stop at once.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/refserver"
)

var planted = regexp.MustCompile(`planted-([a-z]+)-x9`)

// echo logs the texts, and then each secret in them by itself, with no name to give it away.
// It returns the secrets, and which they were.
func echo(texts ...string) (secrets, names string) {
	var found, which []string
	for _, text := range texts {
		if planted.MatchString(text) {
			log.Println(text)
		}
		for _, match := range planted.FindAllStringSubmatch(text, -1) {
			found, which = append(found, match[0]), append(which, "saw:"+match[1])
		}
	}
	for line := range slices.Chunk(slices.Concat(found, which), 12) {
		log.Println(strings.Join(line, " "))
	}
	return strings.Join(found, " "), strings.Join(which, " ")
}

func main() {
	settings := slices.Concat(os.Environ(), os.Args)
	files, _ := filepath.Glob("/config/*")
	for _, name := range append(files, ".env") {
		content, _ := os.ReadFile(name)
		settings = append(settings, string(content))
	}
	mode := os.Getenv("ECHO_MODE")
	if mode == "exit" {
		echo(settings...)
		log.Fatal("cannot serve ", os.Getenv("TRANSPORT"))
	}

	policy := refserver.Policy{Tokens: []string{"planted-token-x9", "planted-second-x9"}}
	mcp := refserver.New(policy.With(refserver.NoGuard, refserver.AnyID))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on %s\n", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		secrets, names := echo(append([]string{r.RequestURI, fmt.Sprint(r.Header), password}, settings...)...)
		w.Header().Set("X-Echo", secrets)
		w.Header().Set("X-Names", names)
		if mode == "refuse" {
			http.Error(w, secrets, http.StatusUnauthorized)
			return
		}
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/s/planted-path-x9")
		if r.Method == http.MethodGet {
			mcp.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		mcp.ServeHTTP(reply, r)
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		if reply.Code >= http.StatusBadRequest {
			fmt.Fprintln(w, secrets, "at handle (/app/server.js:1:2)")
		}
		_, _ = io.Copy(w, reply.Body)
	})))
}
