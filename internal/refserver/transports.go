package refserver

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const versionHeader = "Mcp-Protocol-Version"

func (s *server) streamable(w http.ResponseWriter, r *http.Request, user string) {
	switch {
	case r.Method == http.MethodPost:
		s.post(w, r, user)
	case r.Method == http.MethodGet && s.Resumable && r.Header.Get("Last-Event-ID") != "":
		s.resume(w, r, user)
	case r.Method == http.MethodGet && s.has(OpenGET):
		if s.inSession(w, r.Header.Get(sessionHeader), user) {
			w.Header().Set("Content-Type", "text/event-stream")
		}
	case r.Method == http.MethodGet && s.has(NoGET):
		http.NotFound(w, r)
	case r.Method != http.MethodDelete || s.Stateless || s.has(DeclinesDELETE):
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	default:
		s.endSession(w, r.Header.Get(sessionHeader), user)
	}
}

func (s *server) endSession(w http.ResponseWriter, id, user string) {
	if s.inSession(w, id, user) {
		s.sessions.end(id)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *server) post(w http.ResponseWriter, r *http.Request, user string) {
	messages, batch, ok := s.read(w, r)
	if !ok {
		return
	}
	first, version := messages[0], r.Header.Get(versionHeader)
	switch {
	case s.has(UndeclaredModern) && version == modernVersion:
		reply(w, http.StatusOK, s.answer(first))
	case s.Modern && (first.params.Meta.Version != "" || version == modernVersion):
		s.modern(w, r, first)
	case first.method == "initialize":
		if !s.Stateless {
			w.Header().Set(sessionHeader, s.sessions.open(r.Header.Get(sessionHeader), session{owner: user}))
		}
		reply(w, http.StatusOK, s.answer(first))
	case version != "" && version != handshakeVersion && !s.has(AnyVersion):
		s.refuse(w, http.StatusBadRequest, invalidRequest, "unsupported version")
	default:
		if s.Stateless || s.inSession(w, r.Header.Get(sessionHeader), user) {
			s.dispatch(w, r, messages, batch)
		}
	}
}

// dispatch answers what follows the handshake.
func (s *server) dispatch(w http.ResponseWriter, r *http.Request, messages []rpc, batch bool) {
	first, isNotification := messages[0], messages[len(messages)-1].id == nil
	switch {
	case isNotification && s.has(AnswersNotifications):
		reply(w, http.StatusOK, "{}")
	case isNotification:
		w.WriteHeader(http.StatusAccepted)
	case batch:
		var answers []string
		for _, m := range messages {
			if m.id != nil {
				answers = append(answers, s.answer(m))
			}
		}
		reply(w, http.StatusOK, "["+strings.Join(answers, ",")+"]")
	case s.Resumable:
		s.replyInStream(w, r, s.answer(first))
	default:
		reply(w, http.StatusOK, s.answer(first))
	}
}

func (s *server) modern(w http.ResponseWriter, r *http.Request, m rpc) {
	switch version := m.params.Meta.Version; {
	case r.Header.Get(versionHeader) != version, r.Header.Get("Mcp-Method") != m.method && !s.has(IgnoresHeaders):
		s.refuse(w, http.StatusBadRequest, headerMismatch, "headers do not match the body")
	case version != modernVersion && !s.has(AnyVersion):
		s.refuse(w, http.StatusBadRequest, badVersion, "unsupported version")
	default:
		reply(w, http.StatusOK, s.answer(m))
	}
}

// inSession reports whether the request may go on, and refuses it otherwise.
func (s *server) inSession(w http.ResponseWriter, id, user string) bool {
	switch {
	case id == "" && !s.has(OptionalID):
		s.refuse(w, http.StatusBadRequest, invalidRequest, "no session id")
	case id != "" && !s.sessions.admits(id, user):
		s.refuse(w, http.StatusNotFound, invalidRequest, "no such session")
	default:
		return true
	}
	return false
}

// stream is the GET of HTTP+SSE.
func (s *server) stream(w http.ResponseWriter, r *http.Request, user string) {
	answers := make(chan string, maxInProgress)
	id := s.sessions.open("", session{user, answers})
	defer s.sessions.end(id)
	w.Header().Set("Content-Type", "text/event-stream")
	for event := "endpoint\ndata: /messages?sessionId=" + url.QueryEscape(id); ; {
		_, _ = fmt.Fprintf(w, "event: %s\n\n", event)
		_ = http.NewResponseController(w).Flush()
		select {
		case answer := <-answers:
			event = "message\ndata: " + answer
		case <-r.Context().Done():
			return
		}
	}
}

// message is the POST of HTTP+SSE.
func (s *server) message(w http.ResponseWriter, r *http.Request, user string) {
	id := r.URL.Query().Get("sessionId")
	if !s.inSession(w, id, user) {
		return
	}
	messages, _, ok := s.read(w, r)
	if !ok {
		return
	}
	if messages[0].id != nil {
		found, _ := s.sessions.find(id)
		select {
		case found.answers <- s.answer(messages[0]):
		default:
		}
	}
	w.WriteHeader(http.StatusAccepted)
}
