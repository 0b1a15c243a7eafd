package refserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/coder/websocket"
)

const apiDescription = `{"openapi":"3.1.0","paths":{"/health":{"get":{}},"/api/notes":{"get":{}},"/api/tools/invoke":{"post":{}}}}`

// serveOutsideGuard answers the routes that neither the guard nor the token covers, and reports whether it did.
func (s *server) serveOutsideGuard(w http.ResponseWriter, r *http.Request) bool {
	switch path := r.URL.Path; {
	case s.API && path == "/health" && s.has(ListsSessions):
		reply(w, http.StatusOK, fmt.Sprintf(`{"status":"ok","sessions":%s}`, s.sessions.asJSON()))
	case s.API && path == "/health":
		reply(w, http.StatusOK, `{"status":"ok","uptime":3}`)
	case s.API && path == "/openapi.json":
		reply(w, http.StatusOK, apiDescription)
	case s.has(ShowsConfig) && path == "/mcp.json":
		reply(w, http.StatusOK, fmt.Sprintf(`{"headers":{"Authorization":"Bearer %s"}}`, s.Tokens[0]))
	case s.has(ShowsExpvar) && path == "/debug/vars":
		reply(w, http.StatusOK, `{"cmdline":["server"],"memstats":{}}`)
	case s.has(UnguardedAPI) && path == "/api/notes":
		s.notes(w, r, "")
	case s.has(OpenCORSOnAPI) && path == "/api/notes", s.has(OpenCORSOnWrites) && path == "/api/tools/invoke":
		s.serveAnyOrigin(w, r)
	case s.has(UnguardedSocket) && isUpgrade(r) && s.route(r) != nil:
		s.route(r)(w, r, "")
	default:
		return false
	}
	return true
}

// serveAnyOrigin still checks the Host.
func (s *server) serveAnyOrigin(w http.ResponseWriter, r *http.Request) {
	if !s.trusts(r.Host) {
		http.Error(w, "host not allowed", http.StatusForbidden)
		return
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	if !s.answerPreflight(w, r) {
		s.route(r)(w, r, "")
	}
}

func (s *server) notes(w http.ResponseWriter, _ *http.Request, _ string) {
	reply(w, http.StatusOK, `[{"id":1,"title":"Not for other sites"}]`)
}

func (s *server) invoke(w http.ResponseWriter, r *http.Request, _ string) {
	if r.Method != http.MethodPost {
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}
	reply(w, http.StatusOK, `{"invoked":true}`)
}

func isUpgrade(r *http.Request) bool { return r.Header.Get("Upgrade") == "websocket" }

// socket serves MCP over a WebSocket, or else only listens.
func (s *server) socket(w http.ResponseWriter, r *http.Request, _ string) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // The guard has checked the origin.
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for err == nil {
		err = s.answerOnSocket(r.Context(), conn)
	}
}

func (s *server) answerOnSocket(ctx context.Context, conn *websocket.Conn) error {
	_, data, err := conn.Read(ctx)
	if err != nil {
		return err
	}
	var message struct {
		ID     json.RawMessage
		Method string
	}
	if !s.MCPSocket || json.Unmarshal(data, &message) != nil {
		return io.ErrUnexpectedEOF
	}
	if message.ID == nil {
		return nil
	}
	return conn.Write(ctx, websocket.MessageText, []byte(s.answer(rpc{id: message.ID, method: message.Method})))
}
