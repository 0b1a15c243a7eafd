package probe

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
	"github.com/rampart/rampart/internal/wire"
)

// grace is how long past a round trip we wait for what a server need never send.
const grace = 25 * time.Millisecond

// sseEra is HTTP+SSE, of 2024-11-05: a GET opens a stream, which names a URL for messages and carries their answers.
type sseEra struct{ answers answers }

func (*sseEra) open(ctx context.Context, a *Attempt, edits ...Edit) (*Session, capture.Exchange) {
	r := a.Endpoint.Listen(nil)
	r.Session = &Session{}
	x := a.Send(ctx, r, edits...)
	if x.Reply.Answer != capture.EndpointEvent {
		return nil, x
	}
	a.Endpoint.listener.opened(r.Session)
	return r.Session, x
}

func (*sseEra) handshake(ctx context.Context, a *Attempt, s *Session) (string, bool) {
	x := a.Send(ctx, a.Endpoint.Initialize(s))
	return x.Reply.Body, x.Opened()
}

func (*sseEra) confirm(ctx context.Context, a *Attempt, s *Session) {
	a.Send(ctx, a.Endpoint.post(capture.Notify, s, InitializedMessage))
}

func (*sseEra) join(r *Request, s *Session) { r.Target = s.target }

func (*sseEra) withSessionID(id string) Edit {
	return func(r *Request) {
		MayBeDropped(r)
		current := r.Session.ID
		at := strings.LastIndex(r.Target, current)
		path, _, _ := strings.Cut(r.Target, "?")
		if id == "" && current != "" && at > len(path) {
			r.Target = path
		} else if at >= 0 {
			r.Target = r.Target[:at] + id + r.Target[at+len(current):]
		}
	}
}

func (*sseEra) describe(_ *Request, _, params string) string { return params }

func (*sseEra) cheapestMethod() string { return "ping" }

func (*sseEra) streamPatience(*Endpoint) time.Duration { return 0 }

func (era *sseEra) exchange(ctx context.Context, a *Attempt, r Request) capture.Reply {
	if r.Step == capture.Stream {
		return era.openStream(ctx, a, r)
	}
	if r.ID == 0 {
		return exchangeDirectly(ctx, a, r)
	}
	awaited := era.answers.expect(r.ID)
	defer era.answers.forget(r.ID)
	reply := exchangeDirectly(ctx, a, r)
	if reply.Answer != "" || reply.Status/100 != 2 {
		return reply
	}
	return era.await(ctx, a, r, reply, awaited)
}

// openStream leaves the stream open until its session is ended.
func (era *sseEra) openStream(ctx context.Context, a *Attempt, r Request) capture.Reply {
	e := a.Endpoint
	ctx, hangUp := context.WithCancel(ctx)
	headLimit, eventLimit := a.timeout(r), a.timeout(r)
	if e.streamUnlikely && !e.served {
		// A Streamable HTTP server may answer a GET with a stream that stays silent.
		headLimit, eventLimit = e.ShortWait(), grace+e.roundTrip
	}
	stopWaiting := e.listener.pacer.AfterSilence(headLimit, hangUp)
	defer stopWaiting()
	response := e.run.client.Send(ctx, r.Request)
	if !response.ReadHead() || response.Status != http.StatusOK || !response.IsStream() {
		if response.Failure == "" {
			response.ReadAnswer(0)
		}
		response.Close()
		hangUp()
		return response.Reply
	}
	stopWaiting()
	defer time.AfterFunc(eventLimit, hangUp).Stop()

	s, reply := r.Session, response.Reply
	s.streamEnded = make(chan struct{})
	s.end = func(context.Context) {
		hangUp()
		<-s.streamEnded
	}
	endpointEvent := make(chan string, 1)
	go era.readStream(response, s, endpointEvent)
	if data, ok := <-endpointEvent; ok {
		reply.Answer, reply.Body = capture.EndpointEvent, data
		s.target, s.ID = messageTarget(e.Route, data)
	}
	return reply
}

// readStream reads a stream to its end: first the endpoint event, then answers.
func (era *sseEra) readStream(response *wire.Response, s *Session, endpointEvent chan string) {
	defer close(endpointEvent)
	defer close(s.streamEnded)
	defer response.Close()
	announced := false
	for event := range response.Events() {
		if announced {
			era.answers.deliver(event.Data, s)
		} else if event.Name == "endpoint" {
			endpointEvent <- string(event.Data[:min(len(event.Data), wire.KeptBody)])
			announced = true
		}
	}
}

// messageTarget reads an endpoint event. Only its path and query are used, on the
// address that we are already connected to, so a server cannot send us elsewhere.
func messageTarget(route, data string) (target, id string) {
	announced, err := (&url.URL{Path: route}).Parse(strings.TrimSpace(data))
	if err != nil || announced.Opaque != "" {
		return route, ""
	}
	announced.RawQuery = strings.ReplaceAll(announced.RawQuery, " ", "%20")
	for pair := range strings.SplitSeq(announced.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if id == "" && name == "id" || strings.Contains(strings.ToLower(name), "session") || name == "sid" {
			id = value
		}
	}
	// Some servers put the id in the path instead.
	path := announced.EscapedPath()
	last := path[strings.LastIndex(path, "/")+1:]
	if id == "" && !strings.Contains(route, last) && (len(last) >= 16 || strings.ContainsAny(last, "0123456789")) {
		id = last
	}
	return announced.RequestURI(), id
}

// await waits on the streams for the answer to a POST that was accepted.
func (era *sseEra) await(
	ctx context.Context, a *Attempt, r Request, reply capture.Reply, awaited chan answer,
) capture.Reply {
	ctx, cancel := a.withTimeout(ctx, r)
	defer cancel()
	var overtaken chan struct{}
	if r.mayBeDropped {
		overtaken = make(chan struct{})
		go era.overtake(ctx, a, overtaken)
	}
	var got answer
	select {
	case got = <-awaited:
	case <-overtaken:
		return reply
	case <-ctx.Done():
		reply.Failure = capture.TimedOut
		return reply
	case <-r.Session.streamEnded:
		if len(awaited) == 0 {
			reply.Failure = capture.Dropped
			return reply
		}
		got = <-awaited
	}
	// Some gateways answer on every stream. Others keep only the newest, which has then taken this one's place.
	late := time.After(4*grace + a.Endpoint.roundTrip)
	for got.session != r.Session && a.probe == capture.Control {
		select {
		case got = <-awaited:
		case <-late:
			reply.Answer = capture.Stray
			return reply
		}
	}
	reply.Answer, reply.Code, reply.Body = got.Answer, got.Code, cmp.Or(got.body, reply.Body)
	return reply
}

// overtake closes overtaken once a control that was sent later has had its answer, which
// shows that the earlier message was dropped without our waiting out its timeout.
func (era *sseEra) overtake(ctx context.Context, a *Attempt, overtaken chan struct{}) {
	e := a.Endpoint
	pause := grace + e.roundTrip
	control := e.Call(e.Session())
	e.asNormalClient(&control)
	e.listener.redirectPort(&control)
	if pace.Wait(ctx, pause) && era.exchange(ctx, a, control).Answer == capture.Result && pace.Wait(ctx, pause) {
		close(overtaken)
	}
}
