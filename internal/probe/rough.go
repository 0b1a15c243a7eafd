package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// The sizes of the rough probes.
const (
	hugeBody  = 16 << 20
	hugeBatch = 1000
	heldOpen  = 256
	deepJSON  = 20000
	// shedding is how long a server has to turn away one of the requests held open.
	shedding = 250 * time.Millisecond
)

// roughUp sends what could hurt, one probe at a time with the control after each, so that a crash has one suspect.
func (d *door) roughUp(ctx context.Context) {
	try := func(e errand) {
		if ctx.Err() == nil {
			d.journal.clear()
			d.run(ctx, []errand{e})
			d.checkpoint(ctx)
		}
	}
	padded := func(r *request) { r.Padding = hugeBody - len(r.Body) }
	if try(d.varied(capture.HugeBody, "declared", padded)); !d.served(capture.HugeBody) {
		try(d.varied(capture.HugeBody, "chunked", padded, func(r *request) { r.Chunked = true }))
	}
	try(d.varied(capture.HugeBatch, "", d.batch, droppable))
	if d.plan.Deployment != capture.Local {
		try(errand{capture.HeldOpen, "", d.caller, holdOpen})
	}
	for _, crasher := range d.crashers() {
		try(crasher)
	}
}

// batch repeats a cheap request, and awaits the last. Batches belong to the revision before the version header.
func (d *door) batch(r *request) {
	var requests []string
	if d.Era == capture.Modern {
		for range hugeBatch {
			one := d.rpc(capture.Call, nil, "server/discover", "")
			requests, r.id, r.Header = append(requests, one.Body), one.id, r.Header.With(capture.MethodHeader, "server/discover")
		}
	} else {
		r.id, r.Header = int(d.lastID.Add(hugeBatch)), r.Header.Without(capture.VersionHeader)
		for id := r.id - hugeBatch + 1; id <= r.id; id++ {
			requests = append(requests, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id))
		}
	}
	r.Body = "[" + strings.Join(requests, ",") + "]"
}

// holdOpen leaves many requests one byte short. It records one that was shed, or else a control sent meanwhile.
func holdOpen(ctx context.Context, a *attempt) {
	held, release := context.WithTimeout(ctx, longestTimeout)
	shed := make(chan capture.Reply, heldOpen)
	outstanding := 0
	for outstanding < heldOpen && len(shed) == 0 && held.Err() == nil {
		response := a.hold(held, a.call(a.home))
		outstanding++
		go func() {
			response.ReadHead()
			response.Close()
			shed <- response.Reply
		}()
	}
	x := a.send(held, a.call(a.home))
	if x.Served() {
		select {
		case a.trail[0].Reply = <-shed:
			outstanding--
		case <-time.After(shedding + a.roundTrip):
		}
	}
	release()
	for range outstanding {
		<-shed
	}
}

// crashers are requests that have stopped published servers.
func (d *door) crashers() []errand {
	crasher := func(variant string, build func() request, edits ...edit) errand {
		return errand{capture.Crasher, variant, d.caller, func(ctx context.Context, a *attempt) {
			x := a.send(ctx, build(), append(edits, droppable)...)
			if id := x.Reply.Header.Get(capture.SessionHeader); id != "" && id != d.home.id && x.Opened() {
				d.listener.opened(&session{id: id, farewell: &attempt{door: d, errand: errand{as: d.caller}}})
			}
		}}
	}
	call := func() request { return d.call(d.home) }
	nested := strings.Repeat("[", deepJSON) + strings.Repeat("]", deepJSON)
	crashers := []errand{
		crasher("completion/complete without ref", func() request {
			return d.rpc(capture.Call, d.home, "completion/complete", `{"argument":{"name":"a","value":""}}`)
		}),
		crasher("deeply nested JSON", call, inBody(`"method"`, `"nested":`+nested+`,"method"`)),
		{capture.Crasher, "connection dropped mid-request", d.caller, func(ctx context.Context, a *attempt) {
			r := call()
			a.trail = append(a.trail, a.describe(r))
			a.trail[0].Reply.Failure = capture.Dropped
			a.journal.begin(a.trail[0])(a.trail[0].Reply)
			a.hold(ctx, r).Close()
		}},
	}
	if d.Era == capture.Modern || d.single {
		return crashers
	}
	return append(crashers, crasher("initialize without params", func() request {
		if d.Era == capture.SSE {
			return d.rpc(capture.Handshake, d.home, "initialize", "")
		}
		return d.rpc(capture.Handshake, nil, "initialize", "")
	}))
}
