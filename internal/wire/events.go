package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
)

// An Event is one server-sent event.
type Event struct {
	// Name is empty for the default, "message".
	Name string
	Data []byte
}

// An eventReader parses an event stream as the HTML standard defines it.
type eventReader struct {
	in      *bufio.Reader
	firstID string
	lastID  string
	started bool
	afterCR bool
}

func newEventReader(r io.Reader) *eventReader { return &eventReader{in: bufio.NewReader(r)} }

// next returns the next event that has data.
func (e *eventReader) next() (Event, error) {
	var event Event
	for {
		line, err := e.line()
		if err != nil {
			return Event{}, err
		}
		if !e.started {
			line, e.started = bytes.TrimPrefix(line, []byte("\uFEFF")), true
		}
		if len(line) == 0 {
			if len(event.Data) > 0 {
				return event, nil
			}
			event = Event{}
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			event.Name = string(value)
		case "id":
			e.lastID = string(value)
			e.firstID = cmp.Or(e.firstID, e.lastID)
		case "data":
			if event.Data == nil {
				event.Data = value
			} else {
				event.Data = append(append(event.Data, '\n'), value...)
			}
		}
	}
}

// line reads up to LF, CRLF or CR. It does not wait for the LF that may follow a CR.
func (e *eventReader) line() ([]byte, error) {
	var line []byte
	for {
		if _, err := e.in.Peek(1); err != nil {
			return nil, err
		}
		ready, _ := e.in.Peek(e.in.Buffered())
		skipLF := e.afterCR && ready[0] == '\n'
		e.afterCR = false
		switch end := bytes.IndexAny(ready, "\r\n"); {
		case skipLF:
			_, _ = e.in.Discard(1)
		case end < 0:
			line = append(line, ready...)
			_, _ = e.in.Discard(len(ready))
		default:
			line, e.afterCR = append(line, ready[:end]...), ready[end] == '\r'
			_, _ = e.in.Discard(end + 1)
			return line, nil
		}
	}
}
