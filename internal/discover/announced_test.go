package discover

import (
	"slices"
	"strings"
	"testing"
)

func TestAnnouncements(t *testing.T) {
	for line, want := range map[string][]Announcement{
		"weather app: http://127.0.0.1:8000/weather/mcp.":            {{Port: 8000, Path: "/weather/mcp"}},
		"Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C)":      {{Port: 8000}},
		`level=INFO msg="HTTP server listening" addr=:8082`:          {{Port: 8082}},
		"Admin server started on port 9001":                          {{Port: 9001}},
		"events at ws://[::1]:7000/ws":                               {{Port: 7000, Path: "/ws", WebSocket: true}},
		"MCP endpoint: https://mcp.example.com/:slug/mcp":            {{Path: "/:slug/mcp"}},
		"[GIN-debug] POST   /api/v1/publish --> main.publish":        {{Path: "/api/v1/publish", Method: "POST"}},
		"Mapped {/tenants/{id}/mcp} route":                           {{Path: "/tenants/{id}/mcp"}},
		"Connected to redis://localhost:6379":                        nil,
		"Rejected Origin http://localhost:1234":                      nil,
		`{"msg":"mcp server listening","workers":64,"addr":":8080"}`: {{Port: 8080}},
		`msg="HTTP request started" remote_addr=127.0.0.1:57366`:     nil,
		`INFO: 127.0.0.1:52050 - "WebSocket mcp" 403`:                nil,
		"server started at 12:30:45":                                 nil,
		`127.0.0.1:51234 - "POST /made-up HTTP/1.1" 404`:             nil,
		"MCP config loaded from /app/config.json":                    nil,
		"    at mcp (/srv/index.js:10:20)":                           nil,
	} {
		if got := Announcements(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func FuzzAnnouncements(f *testing.F) {
	f.Add("listening on http://localhost:99999/a}\nPOST /b")
	f.Fuzz(func(t *testing.T, log string) {
		for _, a := range Announcements(log) {
			if a.Path != "" && a.Path[0] != '/' || strings.ContainsAny(a.Path, " \r\n?#") {
				t.Errorf("%q is no path", a.Path)
			}
		}
	})
}
