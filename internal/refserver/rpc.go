package refserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
)

const (
	handshakeVersion = "2025-11-25"
	modernVersion    = "2026-07-28"

	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	headerMismatch = -32020
	badVersion     = -32022
)

// stackTrace is what a framework in development mode adds to an error.
const stackTrace = "\n    at parse (/app/node_modules/body-parser/lib/types/json.js:92:19)"

type rpc struct {
	id     json.RawMessage
	method string
	params struct {
		Meta struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	}
}

// read parses the body into one message or a batch, or else refuses the request.
func (s *server) read(w http.ResponseWriter, r *http.Request) (messages []rpc, batch, ok bool) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "application/json" && !s.has(AnyMediaType) {
		s.refuse(w, http.StatusUnsupportedMediaType, invalidRequest, "send application/json")
		return nil, false, false
	}
	if !s.has(NoBodyLimit) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	}
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		s.refuse(w, http.StatusRequestEntityTooLarge, invalidRequest, "too large")
		return nil, false, false
	}
	// Into maps, because structs would match keys in any letter case.
	objects := make([]map[string]json.RawMessage, 1)
	takesBatch := s.has(NoBatchLimit) || s.has(OpenBatches) && len(body) < 1000
	batch = takesBatch && bytes.HasPrefix(body, []byte("["))
	if batch {
		err = json.Unmarshal(body, &objects)
	} else {
		err = json.Unmarshal(body, &objects[0])
	}
	for _, object := range objects {
		m := rpc{id: object["id"]}
		if method, loose := object["Method"]; loose && s.has(LooseKeys) {
			object["method"] = method
		}
		err = errors.Join(err, json.Unmarshal(object["method"], &m.method))
		_ = json.Unmarshal(object["params"], &m.params)
		messages = append(messages, m)
	}
	if err != nil || messages == nil {
		s.refuse(w, http.StatusBadRequest, parseError, "parse error")
		return nil, false, false
	}
	return messages, batch, true
}

// answer returns the response to a request.
func (s *server) answer(m rpc) string {
	var result string
	switch modern := s.Modern && m.params.Meta.Version != ""; {
	case m.method == "server/discover" && modern:
		result = `{"resultType":"complete","supportedVersions":["` + modernVersion + `"],` +
			`"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}`
	case m.method == "tools/list" && modern:
		result = `{"resultType":"complete","tools":[],"ttlMs":0,"cacheScope":"private"}`
	case m.method == "tools/list":
		result = `{"tools":[]}`
	case m.method == "initialize":
		result = `{"protocolVersion":"` + handshakeVersion + `","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"reference","version":"1"}}`
	case m.method == "tools/call":
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"Unknown tool"}}`, m.id, invalidParams)
	case m.method == "ping":
		result = `{}`
	default:
		if m.method == "completion/complete" && s.has(Wedges) {
			s.wedged.Store(true)
		}
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no such method"}}`, m.id, methodNotFound)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.id, result)
}

func (s *server) refuse(w http.ResponseWriter, status, code int, message string) {
	if code == parseError && s.has(StackTraces) {
		message += stackTrace
	}
	reply(w, status, fmt.Sprintf(`{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message))
}

func reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
