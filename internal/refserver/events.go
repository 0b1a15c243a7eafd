package refserver

import (
	"fmt"
	"net/http"
)

// A storedEvent is an answer that a client may ask for again.
type storedEvent struct{ session, text string }

// replyInStream answers after an empty event, from whose id the client can resume.
func (s *server) replyInStream(w http.ResponseWriter, r *http.Request, answer string) {
	id := fmt.Sprint(s.lastEvent.Add(1))
	event := storedEvent{r.Header.Get(sessionHeader), fmt.Sprintf("id: %s.1\ndata: %s\n\n", id, answer)}
	s.events.Store(id, event)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "id: %s\ndata:\n\n%s", id, event.text)
}

func (s *server) resume(w http.ResponseWriter, r *http.Request, user string) {
	session := r.Header.Get(sessionHeader)
	if !s.inSession(w, session, user) {
		return
	}
	stored, _ := s.events.Load(r.Header.Get("Last-Event-ID"))
	event, found := stored.(storedEvent)
	if !found || event.session != session && !s.has(SharedEvents) {
		s.refuse(w, http.StatusBadRequest, invalidRequest, "no such event")
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprint(w, event.text)
}
