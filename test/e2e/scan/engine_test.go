//go:build linux

package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var engineSocket = strings.TrimPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "/var/run/docker.sock"), "unix://")

// engine asks the engine itself, since each run of the docker command costs a good part of a scan.
var engine = http.Client{Transport: &http.Transport{
	DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", engineSocket) },
}}

type filters map[string][]string

// list returns the ids of the scan's containers or images that pass the engine's filters.
func (r *run) list(kind string, by filters) []string {
	r.t.Helper()
	id, ok := r.scanID.Load().(string)
	if !ok {
		return nil
	}
	by["label"] = []string{"rampart.scan=" + id}
	encoded, err := json.Marshal(by)
	check(r.t, err)
	query := url.Values{"filters": {string(encoded)}, "all": {strconv.FormatBool(kind == "containers")}}
	reply, err := engine.Get("http://engine/" + kind + "/json?" + query.Encode())
	check(r.t, err)
	defer reply.Body.Close()
	var objects []struct{ ID string }
	check(r.t, json.NewDecoder(reply.Body).Decode(&objects))
	var ids []string
	for _, object := range objects {
		ids = append(ids, object.ID)
	}
	return ids
}

// objects lists the scan's containers and images, once no other scan's sweep is halfway through removing one.
func (r *run) objects() []string {
	r.t.Helper()
	left := append(r.list("containers", filters{}), r.list("images", filters{"dangling": {"false"}})...)
	untagged := filters{"dangling": {"true"}}
	eventually(r.t, "no untagged image is left", func() bool { return r.list("images", untagged) == nil })
	return left
}

func (r *run) running(role string) []string {
	return r.list("containers", filters{"name": {role}, "status": {"running"}})
}

// container returns the id of the scan's server or prober, once it runs.
func (r *run) container(role string) string {
	r.t.Helper()
	eventually(r.t, "the "+role+" runs", func() bool { return r.running(role) != nil })
	return r.running(role)[0]
}

// relay stands between the scan and the engine, and learns the scan's id from the names that pass.
func (r *run) relay() string {
	dir, err := os.MkdirTemp("", "engine") // A socket's path must be short.
	check(r.t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "sock"))
	check(r.t, err)
	r.t.Cleanup(func() { listener.Close(); os.RemoveAll(dir) })
	pass := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.(*net.UnixConn).CloseWrite()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if upstream, err := net.Dial("unix", engineSocket); err == nil {
					defer upstream.Close()
					go pass(upstream, io.TeeReader(client, nameReader{r}))
					pass(client, upstream)
				}
			}()
		}
	}()
	return listener.Addr().String()
}

var containerName = regexp.MustCompile(`^POST \S+\?name=rampart-(\w+)-`)

type nameReader struct{ *run }

func (n nameReader) Write(p []byte) (int, error) {
	if match := containerName.FindSubmatch(p); match != nil {
		n.scanID.Store(string(match[1]))
	}
	return len(p), nil
}
