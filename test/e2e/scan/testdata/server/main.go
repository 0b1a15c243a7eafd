// Server is the reference server with the habits that real ones have when they start.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampart/rampart/internal/refserver"
)

var (
	listen    = flag.String("listen", "127.0.0.1:8000", "where MCP is served")
	paths     = flag.String("paths", "/mcp", "the endpoints, with commas between them")
	open      = flag.String("open", "", "an endpoint that has no guard")
	page      = flag.Bool("page", false, "answer every other path with HTML")
	metrics   = flag.Int("metrics", 0, "the status of a metrics port that opens well before MCP")
	late      = flag.String("late", "", "where an unguarded server opens at the first request")
	unready   = flag.Duration("unready", 0, "how long to answer 503")
	host      = flag.String("host", "", "the only Host to serve, or `any`")
	stdio     = flag.String("stdio", "", "answer on stdin, then `exit`, `wait`, or serve HTTP as well (`both`)")
	need      = flag.String("need", "", "a variable without which not to start")
	read      = flag.String("read", "", "the files to print at the start, with commas between them")
	token     = flag.String("token", os.Getenv("SERVER_TOKEN"), "the token; an empty one lets everybody in")
	weak      = flag.String("weak", "serve", "what to do with a short token: serve, exit or hang")
	logToken  = flag.Bool("log-token", false, "log every Authorization header")
	flood     = flag.Bool("flood", false, "log without end")
	say       = flag.String("say", "", "a line to log at the start")
	delayed   = flag.String("delayed", "", "where an unguarded server opens a second after the first request")
	fail      = flag.Int("fail", 0, "the status with which to answer everything")
	only      = flag.String("only", "", "serve nothing but `h2c`, or on the Unix socket at this path")
	lockAfter = flag.Int("lock-after", 0, "the failed logins after which to refuse everybody")
	rateLimit = flag.Int("rate-limit", 0, "the requests after which to answer 429")
	sayLate   = flag.String("say-late", "", "a line to log at the first request")
	endless   = flag.Bool("endless-ports", false, "open another port at the first request to each")
	dieAt     = flag.Int64("die-at", 0, "the request at which to exit")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	prepare()
	if *metrics != 0 {
		status := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(*metrics) }
		go serve("127.0.0.1:1900", http.HandlerFunc(status))
		time.Sleep(400 * time.Millisecond)
	}
	if *say != "" {
		log.Println(*say)
	}
	switch *only {
	case "":
		serve(*listen, handler())
	case "h2c":
		server := http.Server{Handler: handler(), Protocols: new(http.Protocols)}
		server.Protocols.SetUnencryptedHTTP2(true)
		log.Fatal(server.Serve(bind(*listen)))
	default:
		listener, err := net.Listen("unix", *only)
		if err != nil {
			log.Fatal(err)
		}
		log.Fatal(http.Serve(listener, handler()))
	}
}

func prepare() {
	if *need != "" && os.Getenv(*need) == "" {
		log.Fatalf("Error: %s environment variable is required", *need)
	}
	if *read != "" {
		printFiles(strings.Split(*read, ","))
	}
	if len(*token) < 16 && *weak == "exit" {
		log.Fatal("the token is too short")
	}
	if len(*token) < 16 && *weak == "hang" {
		time.Sleep(time.Hour)
	}
	switch *stdio {
	case "both":
		go answerStdin()
		time.Sleep(time.Second)
	case "exit":
		answerStdin()
		os.Exit(0)
	case "wait":
		answerStdin()
		time.Sleep(time.Hour)
	}
	if *flood {
		go func() {
			for {
				fmt.Print(strings.Repeat("the same line again and again and again and again\n", 100))
			}
		}()
	}
}

func printFiles(names []string) {
	var texts []string
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			log.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	log.Println("read", strings.Join(texts, ", "))
}

func answerStdin() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct{ ID json.RawMessage }
		if json.Unmarshal(lines.Bytes(), &request) == nil {
			fmt.Printf(`{"result":{"capabilities":{}},"jsonrpc":"2.0","id":%s}`+"\n", request.ID)
		}
	}
}

func handler() http.Handler {
	policy := refserver.Policy{LockAfter: *lockAfter, RateLimit: *rateLimit}
	if *token != "" {
		policy.Tokens = []string{*token}
	}
	sound, unguarded := refserver.New(policy), refserver.New(policy.With(refserver.NoGuard))
	started := time.Now()
	var requests atomic.Int64
	var openLate, sayOnce sync.Once
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == *dieAt {
			os.Exit(7)
		}
		if *late != "" {
			openLate.Do(func() { go http.Serve(bind(*late), unguarded) })
		}
		if *endless {
			openLate.Do(func() { go http.Serve(bind("127.0.0.1:0"), handler()) })
		}
		if *delayed != "" {
			openLate.Do(func() { time.AfterFunc(time.Second, func() { serve(*delayed, unguarded) }) })
		}
		if *sayLate != "" {
			sayOnce.Do(func() { log.Println(*sayLate) })
		}
		if *logToken {
			log.Println("caller:", r.Header.Get("Authorization"), "beside session-of-another-client")
		}
		path, endpoints := r.URL.Path, strings.Split(*paths, ",")
		r.URL.Path = "/mcp"
		switch {
		case *fail != 0:
			http.Error(w, "the tenant is unknown", *fail)
		case time.Since(started) < *unready:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		case *host != "" && *host != "any" && r.Host != *host:
			http.Error(w, "invalid Host header", http.StatusMisdirectedRequest)
		case path == *open:
			unguarded.ServeHTTP(w, r)
		case slices.Contains(endpoints, path):
			if *host != "" {
				r.Host = "localhost:8000"
			}
			sound.ServeHTTP(w, r)
		case slices.Contains(endpoints, path+"/"):
			http.Redirect(w, r, path+"/", http.StatusTemporaryRedirect)
		case *page:
			fmt.Fprint(w, "<!doctype html><title>Console</title>")
		default:
			http.NotFound(w, r)
		}
	})
}

func bind(address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	log.Println("listening at", listener.Addr())
	return listener
}

func serve(address string, handler http.Handler) { log.Fatal(http.Serve(bind(address), handler)) }
