package wire

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/capture"
)

func readEvents(r io.Reader) (events []string) {
	reader := newEventReader(r)
	for {
		event, err := reader.next()
		if err != nil {
			return events
		}
		events = append(events, event.Name+"="+string(event.Data))
	}
}

func TestEventFraming(t *testing.T) {
	for stream, want := range map[string][]string{
		"event: endpoint\ndata: /m?id=1\n\n":               {"endpoint=/m?id=1"},
		"\uFEFFdata:a\r\n\r\ndata:  b\r\r":                 {"=a", "= b"},
		": comment\nid: 1\nretry: 5\ndata:\n\ndata: x\n\n": {"=x"},
		"data: a\ndata\ndata: b\n\n":                       {"=a\n\nb"},
		"event: dropped\n\ndata: x\n\ndata: unfinished":    {"=x"},
	} {
		if diff := cmp.Diff(want, readEvents(strings.NewReader(stream))); diff != "" {
			t.Errorf("%q:\n%s", stream, diff)
		}
	}
}

// However a stream is cut into packets, and whichever line end it uses, it holds the same events.
func FuzzEvents(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"data", "event", "id", ":", " ", "\n", "\n\n", "x", "\uFEFF", "\x00", "{}"}
	for range 200 {
		var stream strings.Builder
		for range 30 {
			stream.WriteString(pieces[random.IntN(len(pieces))])
		}
		f.Add(stream.String())
	}
	f.Fuzz(func(t *testing.T, stream string) {
		want := readEvents(strings.NewReader(stream))
		variants := []string{stream}
		if !strings.Contains(stream, "\r") {
			variants = append(variants, strings.ReplaceAll(stream, "\n", "\r\n"), strings.ReplaceAll(stream, "\n", "\r"))
		}
		for _, variant := range variants {
			if diff := cmp.Diff(want, readEvents(iotest.OneByteReader(strings.NewReader(variant)))); diff != "" {
				t.Errorf("%q:\n%s", variant, diff)
			}
		}
	})
}

func TestMessages(t *testing.T) {
	for data, want := range map[string][]Message{
		`{"jsonrpc":"2.0","id":7,"result":{}}`:               {{ID: 7, Answer: capture.Result}},
		`{"id":"7","result":{},"error":null}`:                {{ID: 7, Answer: capture.Result}},
		`{"id":7,"result":null,"error":{"code":0}}`:          {{ID: 7, Answer: capture.Error}},
		`{"id":"server-error","error":{"code":-32700}}`:      {{ID: -1, Answer: capture.Error, Code: -32700}},
		`[{"id":1,"result":{}},3,{"id":2,"result":[]}]`:      {{ID: 1, Answer: capture.Result}, {ID: 2, Answer: capture.Result}},
		`{"jsonrpc":"2.0","id":7,"method":"roots/list"}`:     nil,
		`{"error":"forbidden"}`:                              nil,
		`{"id":7,"result":{}`:                                nil,
		`{"id":7,"result":` + strings.Repeat("[", 1e6) + `}`: nil,
	} {
		if diff := cmp.Diff(want, Messages([]byte(data))); diff != "" {
			t.Errorf("%.60s:\n%s", data, diff)
		}
	}
}
