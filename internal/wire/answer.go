package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// KeptBody is how much of a body a reply holds.
const KeptBody = 64 << 10

// A Message is a JSON-RPC response.
type Message struct {
	// ID is 0 when the message has none, and -1 when it has one that we never use.
	ID     int
	Answer capture.Answer
	Code   int
}

// present notes that a member was there, without the cost of keeping it.
type present bool

func (p *present) UnmarshalJSON(data []byte) error {
	*p = string(data) != "null"
	return nil
}

type envelope struct {
	ID     json.RawMessage `json:"id"`
	Result present         `json:"result"`
	Error  struct {
		Code *int `json:"code"`
	} `json:"error"`
}

// Messages returns the responses in data, which holds one JSON-RPC message or a batch of them.
func Messages(data []byte) []Message {
	// A member of the wrong type does not hide the others, and broken JSON leaves nothing.
	envelopes := make([]envelope, 1)
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		var batch [2048]envelope // a fixed size, so that "[0,0,0…" cannot cost more
		_ = json.Unmarshal(data, &batch)
		envelopes = batch[:]
	} else {
		_ = json.Unmarshal(data, &envelopes[0])
	}
	var messages []Message
	for _, e := range envelopes {
		switch {
		case e.Error.Code != nil:
			messages = append(messages, Message{idOf(e.ID), capture.Error, *e.Error.Code})
		case bool(e.Result):
			messages = append(messages, Message{ID: idOf(e.ID), Answer: capture.Result})
		}
	}
	return messages
}

func idOf(raw json.RawMessage) int {
	if len(raw) == 0 || string(raw) == "null" {
		return 0
	}
	if id, err := strconv.Atoi(string(bytes.Trim(raw, `"`))); err == nil && id > 0 {
		return id
	}
	return -1
}

// IsStream reports whether the body is an event stream.
func (r *Response) IsStream() bool { return r.Header.MediaType() == "text/event-stream" }

// ReadAnswer reads the body, JSON or a stream, as far as the response to the request with this id.
// When a stream ends before that, it returns the event id from which it may be resumed.
func (r *Response) ReadAnswer(id int) (resumeFrom string) {
	if !r.IsStream() {
		data, err := io.ReadAll(r.body)
		if !r.take(data, id) && err != nil {
			r.fail(capture.Dropped, err)
		}
		return ""
	}
	events := newEventReader(r.body)
	for {
		event, err := events.next()
		r.EventID = events.firstID
		if errors.Is(err, io.EOF) {
			return events.lastID
		}
		if err != nil {
			r.fail(capture.Dropped, err)
			return ""
		}
		if r.take(event.Data, id) {
			// Hanging up just before a stream's end makes some servers raise an error.
			_ = r.conn.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
			_, _ = io.CopyN(io.Discard, r.body, 4<<10)
			return ""
		}
	}
}

// take keeps data as the body, and reports whether it held the answer.
func (r *Response) take(data []byte, id int) bool {
	r.Body = string(data[:min(len(data), KeptBody)])
	for _, m := range Messages(data) {
		errorForNobody := m.Answer == capture.Error && m.ID <= 0
		if errorForNobody || m.ID == id && id != 0 {
			r.Answer, r.Code = m.Answer, m.Code
			return true
		}
		if m.Answer == capture.Result && id != 0 {
			r.Answer = capture.Stray
		}
	}
	return false
}

// Events yields the events of a stream that stays open, each within the limit on one message.
func (r *Response) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		events := newEventReader(r.body)
		for {
			event, err := events.next()
			if err != nil || !yield(event) {
				return
			}
			r.body.reset()
		}
	}
}

// ReadBody reads on in a body that is not an event stream, up to the limit or as far as it comes.
func (r *Response) ReadBody(limit int64) []byte {
	if r.IsStream() {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(r.body, limit))
	if err != nil {
		r.fail(capture.Dropped, err)
	}
	return data
}
