// Package wire sends HTTP/1.1 requests exactly as written, and reads the replies within bounds.
// It is not net/http's client, which would repair a forged Host, follow redirects and obey proxy variables.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

const (
	usualHead, maxHead = 1 << 10, 32 << 10
	// MaxMessage is the most that is read of one body or one event.
	MaxMessage = 8 << 20
	// Only one message at a time may grow past largeMessage, which bounds memory.
	largeMessage = 256 << 10
)

// Dialer opens a TCP connection.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// DialTCP is the usual [Dialer].
func DialTCP(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{KeepAlive: -1, Control: leavePortBindable}).DialContext(ctx, "tcp", address)
}

// A Client sends each request on a connection of its own, so that none can spoil the next.
type Client struct {
	dial  Dialer
	large chan struct{}
}

// NewClient returns a client that connects through dial.
func NewClient(dial Dialer) *Client { return &Client{dial: dial, large: make(chan struct{}, 1)} }

// A Request is sent as it stands, with only the body's framing added.
type Request struct {
	Address string
	// TLS is nil for plain HTTP.
	TLS    *tls.Config
	Method string
	Target string
	Header capture.Header
	Body   string
	// Padding is a number of spaces to send after the body's first byte.
	Padding int
	Chunked bool
	// Unfinished holds back the body's last byte.
	Unfinished bool
}

// A Response is a reply in progress. It lives until it is closed or its context ends.
type Response struct {
	capture.Reply

	client  *Client
	request Request
	conn    net.Conn
	done    <-chan struct{}
	stop    func() bool
	body    *meter
}

// Send connects and starts to write the request. Call [Response.ReadHead] next.
func (c *Client) Send(ctx context.Context, request Request) *Response {
	r := &Response{client: c, request: request, done: ctx.Done()}
	socket, err := c.dial(ctx, request.Address)
	if err != nil {
		r.fail(capture.Unreachable, err)
		return r
	}
	r.conn, r.stop = socket, context.AfterFunc(ctx, func() { _ = socket.Close() })
	if request.TLS != nil {
		secure := tls.Client(socket, request.TLS)
		if err := secure.HandshakeContext(ctx); err != nil {
			r.fail(capture.NoTLS, err)
			return r
		}
		r.conn = secure
	}
	// Write errors are left to the reader: a server may answer and close before it has read everything.
	if request.Padding > 0 {
		go request.write(r.conn)
	} else {
		request.write(r.conn)
	}
	return r
}

func (q Request) write(conn io.Writer) {
	out := bufio.NewWriterSize(conn, 1024+len(q.Body))
	defer func() { _ = out.Flush() }()
	_, _ = fmt.Fprintf(out, "%s %s HTTP/1.1\r\n%s\r\n", q.Method, q.Target, strings.Join(q.Header, "\r\n"))
	switch {
	case q.Body == "":
		_, _ = out.WriteString("\r\n")
	case q.Chunked:
		_, _ = out.WriteString("Transfer-Encoding: chunked\r\n\r\n")
		q.writeBody(httputil.NewChunkedWriter(out))
		_, _ = out.WriteString("0\r\n\r\n")
	default:
		_, _ = fmt.Fprintf(out, "Content-Length: %d\r\n\r\n", len(q.Body)+q.Padding)
		q.writeBody(out)
	}
}

func (q Request) writeBody(w io.Writer) {
	_, err := io.WriteString(w, q.Body[:1])
	spaces := bytes.Repeat([]byte{' '}, min(q.Padding, 256<<10))
	for left := q.Padding; left > 0 && err == nil; left -= len(spaces) {
		_, err = w.Write(spaces[:min(left, len(spaces))])
	}
	rest := q.Body[1:]
	if q.Unfinished {
		rest = rest[:len(rest)-1]
	}
	_, _ = io.WriteString(w, rest)
}

// ReadHead waits for the status and the headers, and reports whether they came.
func (r *Response) ReadHead() bool {
	if r.Failure != "" {
		return false
	}
	head := &headReader{conn: r.conn, left: maxHead}
	in := bufio.NewReaderSize(head, usualHead)
	for r.Status < http.StatusOK && r.Status != http.StatusSwitchingProtocols {
		//nolint:bodyclose // Close ends the connection, without draining it.
		reply, err := http.ReadResponse(in, &http.Request{Method: r.request.Method})
		if err != nil {
			r.Status = 0
			r.fail(head.explain(err))
			return false
		}
		r.Status, r.Header = reply.StatusCode, linesOf(reply.Header)
		r.body = &meter{source: reply.Body, large: r.client.large, done: r.done}
	}
	head.left = -1
	encoding := r.Header.Get("Content-Encoding")
	if encoding != "" && !strings.EqualFold(encoding, "identity") {
		r.body.source = http.NoBody
		if r.Status/100 == 2 {
			r.Failure, r.Detail = capture.Encoded, encoding
		}
	}
	return true
}

func linesOf(header http.Header) capture.Header {
	delete(header, "Date")
	var lines capture.Header
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

// Close ends the connection.
func (r *Response) Close() {
	if r.conn != nil {
		r.stop()
		_ = r.conn.Close()
	}
	if r.body != nil {
		r.body.reset()
	}
}

// fail records err as the given failure, unless it has a more exact name.
func (r *Response) fail(failure capture.Failure, err error) {
	var unverified *tls.CertificateVerificationError
	var socket *net.OpError
	select {
	case <-r.done:
		r.Failure = capture.TimedOut
		return
	default:
	}
	switch {
	case errors.Is(err, errTooLarge):
		failure = capture.TooLarge
	case errors.As(err, &unverified):
		failure, err = capture.Untrusted, unverified.Err
	case errors.As(err, &socket):
		// Without the addresses, whose ports differ from run to run.
		err = socket.Err
	}
	r.Failure, r.Detail = failure, err.Error()
}
