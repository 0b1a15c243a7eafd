package shape

import (
	"fmt"
	"strings"
	"testing"
)

var samples = []struct {
	mediaType, body string
	want            Shape
}{
	{"application/json", ``, Shape{}},
	{"application/json", `[]`, Shape{Content: List}},
	{"application/json", `[{"title":"Plans","id":1},{"x":2}]`, Shape{Content: List, Fields: []string{"id", "title"}}},
	{"text/plain", `{"b":1,"ann@example.com":{},"a":"cut sho`, Shape{Content: Object, Fields: []string{"a", "b"}}},
	{"text/plain", `[info] started`, Shape{Content: Other}},
	{"text/plain", `{{ template }}`, Shape{Content: Other}},
	{"text/plain", "Accept must contain 'text/event-stream'", Shape{Content: MCPError}},
	{"application/json", `{"jsonrpc":"2.0","error":{"code":-32000},"id":null}`, Shape{Content: MCPError}},
	{"application/json", `{"info":{},"openapi":"3.1.0"}`, Shape{Content: APIDescription}},
	{"application/json", `{"cmdline":["x"],"memstats":{}}`, Shape{Content: Expvar}},
	{"application/json", `{"activeProfiles":[],"propertySources":[]}`, Shape{Content: Actuator}},
	{"application/json", `[{"type":"node","webSocketDebuggerUrl":"ws://"}]`, Shape{Content: Inspector}},
	{"text/html", `<html><p>See /debug/pprof/ for profiles`, Shape{Content: Page}},
	{"text/html", `<script src="?__debugger__=yes"></script><script>EVALEX = true,`, Shape{Content: Console}},
}

func TestOf(t *testing.T) {
	for _, s := range samples {
		if got := Of(s.mediaType, []byte(s.body)); !got.SameAs(s.want) {
			t.Errorf("%s: %+v, want %+v", s.body, got, s.want)
		}
	}
}

func TestOperations(t *testing.T) {
	for document, want := range map[string]string{
		`{"servers":[{"url":"https://api.example/v1/"}],"paths":{"/a":{"post":{},"get":{},"parameters":[]}}}`: "map[/v1/a:[GET POST]] true",
		`{"paths":{"/a/{id}":{"delete":{"tags":[{}]}},"x-note":3},"servers":1,"basePath":"/api"}`:             "map[/api/a/{id}:[DELETE]] true",
		`{"paths":{"/a":{"get":{}},"/b":{"get":{}},"/c":{"get":{}}}}`:                                         "map[/a:[GET] /b:[GET]] false",
		`{"paths":{"/a":{"get":{}},"/b`:                                              "map[/a:[GET]] false",
		`{"basePath":"` + strings.Repeat("/a", 600) + `","paths":{"/a":{"get":{}}}}`: "map[] false",
		`{"x":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}`:        "map[] false",
		`{"paths":{}`: "map[] false",
	} {
		if got := fmt.Sprint(Operations(strings.NewReader(document), 2)); got != want {
			t.Errorf("%s: %s", document, got)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, s := range samples {
		f.Add(s.mediaType, s.body)
	}
	f.Add("", `{"servers":[{"url":"//a/b"}],"basePath":"/c","paths":{"/a":{"get":{}}}}`)
	f.Fuzz(func(t *testing.T, mediaType, body string) {
		Operations(strings.NewReader(body), 2)
		fields := strings.Join(Of(mediaType, []byte(body)).Fields, "")
		if len(fields) > 12*32 || strings.ContainsAny(fields, "`@ \n") {
			t.Errorf("more than the names of fields was kept: %q", fields)
		}
	})
}
