//go:build linux

package hostile

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// raw writes head, and then tail over and over, until the client hangs up.
func raw(head, tail string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(2 * promisedTime))
		for _, err = io.WriteString(conn, head); err == nil && tail != ""; _, err = io.WriteString(conn, tail) {
			time.Sleep(pause)
		}
		_, _ = io.Copy(io.Discard, conn)
	}
}

// whole answers with a header line, which may be empty, and a body.
func whole(header, body string) http.HandlerFunc {
	const format = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n%sContent-Length: %d\r\n\r\n%s"
	return raw(fmt.Sprintf(format, header, len(body), body), "", 0)
}

func misdeeds(elsewhere string) map[string]http.HandlerFunc {
	const (
		ok     = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n"
		stream = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	)
	var bomb bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = packer.Write(make([]byte, 1<<20))
	_ = packer.Close()
	chunk := strings.Repeat("a", 64<<10)
	return map[string]http.HandlerFunc{
		"never answers":      raw("", "", 0),
		"drips its head":     raw("HTTP/1.1 200 OK\r\nX: ", "a", time.Second),
		"drips its body":     raw(ok, " ", time.Second),
		"endless body":       raw(ok, chunk, 0),
		"endless event":      raw(stream+"data: ", chunk, 0),
		"endless events":     raw(stream, strings.Repeat(": "+chunk[:1000]+"\n\n", 64), time.Millisecond),
		"endless 100s":       raw("", "HTTP/1.1 100 Continue\r\n\r\n", 0),
		"giant header":       raw("HTTP/1.1 200 OK\r\nX: ", chunk, 0),
		"gzip bomb":          whole("Content-Encoding: gzip\r\n", strings.Repeat(bomb.String(), 1000)),
		"deeply nested JSON": whole("", `{"id":1,"result":`+strings.Repeat("[", 4<<20)),
		"wrong id":           whole("", `{"jsonrpc":"2.0","id":"other","result":{}}`),
		"not HTTP":           raw("SSH-2.0-OpenSSH_9.2\r\n", "", 0),
		"hangs up":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"redirects in a loop": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path+"/mcp", http.StatusTemporaryRedirect)
		},
		"redirects elsewhere": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		},
	}
}

func floodSocket(message []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // The client has gone.
		ctx, cancel := context.WithTimeout(r.Context(), promisedTime)
		defer cancel()
		for conn.Write(ctx, websocket.MessageText, message) == nil {
			time.Sleep(time.Millisecond)
		}
	}
}

// routeMisdeeds adds those of WebSockets and API descriptions.
func routeMisdeeds(elsewhere string) map[string]http.HandlerFunc {
	const description = `{"openapi":"3.1.0",`
	paths := func(count int) string {
		var all []string
		for i := range count {
			all = append(all, fmt.Sprintf(`"/reset/%d":{"get":{}}`, i))
		}
		return `"paths":{` + strings.Join(all, ",") + `}}`
	}
	all := misdeeds(elsewhere)
	maps.Copy(all, map[string]http.HandlerFunc{
		"WebSocket floods":                     floodSocket([]byte(`{"id":0}`)),
		"WebSocket floods with large messages": floodSocket(bytes.Repeat([]byte{' '}, 3<<20)),
		"describes 200,000 routes":             whole("", description+paths(200_000)),
		"describes a giant base path":          whole("", description+`"basePath":"/`+strings.Repeat("a", 1<<20)+`",`+paths(500)),
		"description nests without end":        whole("", description+`"x":`+strings.Repeat("[", 8<<20)),
	})
	return all
}

// signInMisdeeds adds those of an authorization endpoint.
func signInMisdeeds(elsewhere string) map[string]http.HandlerFunc {
	page := func(html string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, html)
		}
	}
	again := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/authorize?code="+rand.Text(), http.StatusFound)
	}
	all := misdeeds(elsewhere)
	maps.Copy(all, map[string]http.HandlerFunc{
		"redirects for ever": again,
		"redirects for ever with new cookies": func(w http.ResponseWriter, r *http.Request) {
			for range 500 {
				w.Header().Add("Set-Cookie", rand.Text()+"="+rand.Text())
			}
			again(w, r)
		},
		"asks for consent for ever": page(`<form method=post action=/authorize><button>Allow</button></form>`),
		"giant page":                page(`<form method=post action=/authorize>` + strings.Repeat("<b>a</b>", 900_000) + `<button>`),
	})
	return all
}
