package main

import (
	"log"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/mark3labs/mcp-go/server"

	"example.com/sample/tools"
)

func main() {
	router := chi.NewRouter()
	router.Handle("/mcp", server.NewStreamableHTTPServer(tools.Server()))
	s := &http.Server{Addr: tools.Address(), Handler: router}
	log.Fatal(s.ListenAndServe())
}
