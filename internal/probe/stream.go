package probe

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

// grace is how long past a round trip we wait for what a server need never send.
const grace = 25 * time.Millisecond

// A mailbox hands the answers on all of a door's HTTP+SSE streams to whoever waits for them.
type mailbox struct {
	mu      sync.Mutex
	waiting map[int]chan delivery
}

type delivery struct {
	wire.Message
	body string
	on   *session
}

func (m *mailbox) expect(id int) chan delivery {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiting == nil {
		m.waiting = map[int]chan delivery{}
	}
	m.waiting[id] = make(chan delivery, wide)
	return m.waiting[id]
}

func (m *mailbox) forget(id int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.waiting, id)
}

func (m *mailbox) deliver(data []byte, on *session) {
	messages := wire.Messages(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, message := range messages {
		if recipient, ok := m.waiting[message.ID]; ok {
			select {
			case recipient <- delivery{message, string(data[:min(len(data), wire.KeptBody)]), on}:
			default:
			}
		}
	}
}

// openStream begins an HTTP+SSE session, and leaves its stream open until the session is closed.
func (a *attempt) openStream(ctx context.Context, r request) capture.Reply {
	ctx, hangUp := context.WithCancel(ctx)
	limit, eventLimit := a.timeout(r), a.timeout(r)
	if a.unlikely {
		// A Streamable HTTP server may answer a GET with a stream that stays silent.
		limit, eventLimit = time.Second+4*a.slowest, grace+a.roundTrip
	}
	deadline := time.AfterFunc(limit, hangUp)
	defer deadline.Stop()

	response := a.client.Send(ctx, r.Request)
	if !response.ReadHead() || response.Status != http.StatusOK || !response.IsStream() {
		if response.Failure == "" {
			response.ReadAnswer(0)
		}
		response.Close()
		hangUp()
		return response.Reply
	}
	deadline.Reset(eventLimit)
	s, reply := r.session, response.Reply
	s.hangUp, s.ended = hangUp, make(chan struct{})
	endpoint := make(chan string, 1)
	go a.pump(response, s, endpoint)
	if data, ok := <-endpoint; ok {
		reply.Answer, reply.Body = capture.EndpointEvent, data
		s.target, s.id = a.messageEndpoint(data)
	}
	return reply
}

// pump reads a stream to its end: first the endpoint, then answers.
func (d *door) pump(response *wire.Response, s *session, endpoint chan string) {
	defer close(endpoint)
	defer close(s.ended)
	defer response.Close()
	announced := false
	for event := range response.Events() {
		if !announced && event.Name == "endpoint" {
			endpoint <- string(event.Data[:min(len(event.Data), wire.KeptBody)])
			announced = true
		} else if announced {
			d.mail.deliver(event.Data, s)
		}
	}
}

// messageEndpoint reads an endpoint event. Only its path and query are used, on the
// address that we are already connected to, so a server cannot send us elsewhere.
func (d *door) messageEndpoint(data string) (target, id string) {
	announced, err := (&url.URL{Path: d.Route}).Parse(strings.TrimSpace(data))
	if err != nil || announced.Opaque != "" {
		return d.Route, ""
	}
	announced.RawQuery = strings.ReplaceAll(announced.RawQuery, " ", "%20")
	for pair := range strings.SplitSeq(announced.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if id == "" && name == "id" || strings.Contains(strings.ToLower(name), "session") || name == "sid" {
			id = value
		}
	}
	// Some servers put the id in the path instead.
	last := announced.EscapedPath()[strings.LastIndex(announced.EscapedPath(), "/")+1:]
	if id == "" && !strings.Contains(d.Route, last) && (len(last) >= 16 || strings.ContainsAny(last, "0123456789")) {
		id = last
	}
	return announced.RequestURI(), id
}

// await waits on the streams for the answer to a POST that was accepted.
func (a *attempt) await(ctx context.Context, r request, reply capture.Reply, answer chan delivery) capture.Reply {
	var overtaken chan struct{}
	if r.droppable {
		overtaken = make(chan struct{})
		go a.chase(ctx, overtaken)
	}
	var d delivery
	select {
	case d = <-answer:
	case <-overtaken:
		return reply
	case <-ctx.Done():
		reply.Failure = capture.TimedOut
		return reply
	case <-r.session.ended:
		select {
		case d = <-answer:
		default:
			reply.Failure = capture.Dropped
			return reply
		}
	}
	// Some gateways answer on every stream. Others keep only the newest, which has then taken this one's place.
	for late := time.After(4*grace + a.roundTrip); d.on != r.session && a.probe == capture.Control; {
		select {
		case d = <-answer:
		case <-late:
			reply.Answer = capture.Stray
			return reply
		}
	}
	reply.Answer, reply.Code, reply.Body = d.Answer, d.Code, cmp.Or(d.body, reply.Body)
	return reply
}

// chase closes overtaken once a control that was sent later has had its answer, which
// shows that the earlier message was dropped without our waiting out its timeout.
func (a *attempt) chase(ctx context.Context, overtaken chan struct{}) {
	pause := grace + a.roundTrip
	control := a.call(a.home)
	a.caller(&control)
	if wait(ctx, pause) && a.exchange(ctx, control).Answer == capture.Result && wait(ctx, pause) {
		close(overtaken)
	}
}
