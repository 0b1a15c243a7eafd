package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/rampart/rampart/internal/capture"
)

// mostSocketMessages is how many other messages may come before an answer.
const mostSocketMessages = 100

// A Socket is an open WebSocket.
type Socket struct{ conn *websocket.Conn }

// Upgrade asks for a WebSocket, with the request's Host and Origin. The socket is nil unless it was granted.
func (c *Client) Upgrade(ctx context.Context, request Request, subprotocol string) (*Socket, capture.Reply) {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return c.dial(ctx, request.Address)
		},
		TLSClientConfig:        request.TLS,
		MaxResponseHeaderBytes: maxHead,
		DisableCompression:     true,
	}
	defer transport.CloseIdleConnections()
	scheme := "ws://"
	if request.TLS != nil {
		scheme = "wss://"
	}
	header := http.Header{"Origin": request.Header.Values("Origin"), "User-Agent": request.Header.Values("User-Agent")}
	//nolint:bodyclose // The library closes it.
	conn, response, err := websocket.Dial(ctx, scheme+request.Address+request.Target, &websocket.DialOptions{
		HTTPClient:   &http.Client{Transport: headOnly{transport}, CheckRedirect: followNone},
		HTTPHeader:   header,
		Host:         request.Header.Get("Host"),
		Subprotocols: []string{subprotocol},
	})
	if response == nil {
		failed := &Response{done: ctx.Done()}
		failed.fail(capture.Dropped, errors.Unwrap(err))
		return nil, capture.Reply{Failure: failed.Failure}
	}
	response.Header.Del("Sec-Websocket-Accept") // It is random.
	reply := capture.Reply{Status: response.StatusCode, Header: linesOf(response.Header)}
	if err != nil {
		if reply.Status == http.StatusSwitchingProtocols {
			reply.Failure = capture.NotHTTP
		}
		return nil, reply
	}
	conn.SetReadLimit(MaxMessage / 2)
	return &Socket{conn}, reply
}

func followNone(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// headOnly drops the body of a refusal, which may be a stream that never ends.
type headOnly struct{ http.RoundTripper }

func (h headOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := h.RoundTripper.RoundTrip(request)
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		_ = response.Body.Close()
		response.Body = http.NoBody
	}
	return response, err
}

// Send writes a text message. A failure shows on the next read.
func (s *Socket) Send(ctx context.Context, text string) {
	_ = s.conn.Write(ctx, websocket.MessageText, []byte(text))
}

// Await returns the answer to the request with this id, or none if ctx ends first.
// closed is set if the server ended the connection.
func (s *Socket) Await(ctx context.Context, id int) (answer capture.Answer, closed bool) {
	for range mostSocketMessages {
		_, reader, err := s.conn.Reader(ctx)
		if err != nil {
			return "", ctx.Err() == nil
		}
		data, _ := io.ReadAll(io.LimitReader(reader, largeMessage))
		if rest, _ := io.Copy(io.Discard, reader); rest > 0 && looksLikeResult(data) {
			return capture.Result, false
		}
		for _, m := range Messages(data) {
			if m.ID == id {
				return m.Answer, false
			}
		}
	}
	return "", false
}

// looksLikeResult goes by the beginning of a message that is too long to hold.
func looksLikeResult(data []byte) bool { return bytes.Contains(data[:100], []byte(`"result"`)) }

// Close drops the connection.
func (s *Socket) Close() { _ = s.conn.CloseNow() }
