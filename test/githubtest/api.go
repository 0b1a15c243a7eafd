// Package githubtest is a stand-in for GitHub's API that enforces its documented rules.
package githubtest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"
)

// What the stand-in knows. Like GitHub Enterprise Server, it serves its API below a path.
const (
	Prefix      = "/api/v3"
	Repository  = "octo/server"
	PullRequest = 7
	Token       = "ghs_workflow_token_for_tests"
	Bot         = "github-actions[bot]"
)

// State is all that the stand-in holds. A test in another process reads it at /state.
type State struct {
	// Login is whom the token belongs to; empty means [Bot].
	Login string
	// Denied lists the permissions that the token has only for reading.
	Denied         []string
	NoCodeScanning bool
	// DeletedRefs went while the run was under way, as a merge queue's always does.
	DeletedRefs []string
	// Rejection, if set, fails every upload after it was queued.
	Rejection string
	// Faults each take the place of the next reply to a request that they match.
	Faults []Fault

	Comments []Comment
	// Analyses are oldest first.
	Analyses []Analysis
	// Requests logs the method and path of every call.
	Requests []string
	// NotBefore is when the latest rate limit lifts, and Impatient counts the calls made sooner.
	NotBefore time.Time
	Impatient int
}

// A Fault is one failed reply.
type Fault struct {
	// Match is part of the request's method and path.
	Match   string
	Status  int
	Message string
	Header  map[string]string
}

// A Comment is one on the pull request. Its id is its position, from 1.
type Comment struct{ Author, Body string }

// An Analysis is one upload. Its id is its position, from 1.
type Analysis struct {
	Ref, SHA, Tool, Category, Error string
	Rules                           []string
	Polls                           int
}

// API is the stand-in.
type API struct {
	mu    sync.Mutex
	state State
}

// New returns a stand-in that starts from the state.
func New(state State) *API { return &API{state: state} }

// State returns what the stand-in holds now.
func (a *API) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}

type object = map[string]any

// A handler returns a status and a JSON body, or for an error a status and a message.
type handler func(http.Header, *http.Request) (int, any)

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := &a.state
	mux := http.NewServeMux()
	route := func(pattern string, h handler) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			status, body := h(w.Header(), r)
			if status >= http.StatusBadRequest {
				body = object{"message": body}
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	const repo = Prefix + "/repos/" + Repository
	comments := fmt.Sprintf("%s/issues/%d/comments", repo, PullRequest)
	route("GET /state", func(http.Header, *http.Request) (int, any) { return http.StatusOK, s })
	route("GET "+Prefix+"/user", s.guarded("", s.user))
	route("POST /api/graphql", s.guarded("", s.viewer))
	route("GET "+comments, s.guarded("pull-requests", s.listComments))
	route("POST "+comments, s.guarded("pull-requests", s.saveComment))
	route("PATCH "+repo+"/issues/comments/{id}", s.guarded("pull-requests", s.saveComment))
	route("POST "+repo+"/code-scanning/sarifs", s.guarded("security-events", s.upload))
	route("GET "+repo+"/code-scanning/sarifs/{id}", s.guarded("security-events", s.uploadStatus))
	route("GET "+repo+"/code-scanning/analyses", s.guarded("security-events", s.listAnalyses))
	route("GET "+repo+"/code-scanning/analyses/{id}", s.guarded("security-events", s.analysis))
	route("/", s.guarded("", func(http.Header, *http.Request) (int, any) { return http.StatusNotFound, "Not Found" }))
	mux.ServeHTTP(w, r)
}

const notAccessible = "Resource not accessible by integration"

func (s *State) guarded(permission string, next handler) handler {
	return func(header http.Header, r *http.Request) (int, any) {
		request := r.Method + " " + strings.TrimPrefix(r.URL.Path, Prefix+"/repos/"+Repository)
		s.Requests = append(s.Requests, request)
		if time.Now().Before(s.NotBefore) {
			s.Impatient++
		}
		if at := slices.IndexFunc(s.Faults, func(f Fault) bool { return strings.Contains(request, f.Match) }); at >= 0 {
			fault := s.Faults[at]
			s.Faults = slices.Delete(slices.Clone(s.Faults), at, at+1)
			for name, value := range fault.Header {
				header.Set(name, value)
			}
			seconds, _ := strconv.Atoi(header.Get("Retry-After"))
			s.NotBefore = time.Now().Add(time.Duration(seconds) * time.Second)
			return fault.Status, fault.Message
		}
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			return http.StatusUnauthorized, "Bad credentials"
		case r.UserAgent() == "":
			return http.StatusForbidden, "Request forbidden by administrative rules"
		case permission == "security-events" && s.NoCodeScanning:
			return http.StatusForbidden, "Code Security must be enabled for this repository to use code scanning."
		case r.Method != http.MethodGet && slices.Contains(s.Denied, permission):
			return http.StatusForbidden, notAccessible
		}
		return next(header, r)
	}
}

func (s *State) login() string { return cmp.Or(s.Login, Bot) }

func (s *State) user(http.Header, *http.Request) (int, any) {
	if strings.HasSuffix(s.login(), "[bot]") {
		return http.StatusForbidden, notAccessible
	}
	return http.StatusOK, object{"login": s.login()}
}

func (s *State) viewer(http.Header, *http.Request) (int, any) {
	return http.StatusOK, object{"data": object{"viewer": object{"login": s.login()}}}
}

func paged(header http.Header, r *http.Request, items []object) (int, any) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(size, 30), 100), max(page, 1)
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return http.StatusOK, append([]object{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)
}

// byID returns the item that the path names, or nil.
func byID[T any](r *http.Request, items []T) *T {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 1 || id > len(items) {
		return nil
	}
	return &items[id-1]
}

func (s *State) listComments(header http.Header, r *http.Request) (int, any) {
	var items []object
	for i, comment := range s.Comments {
		items = append(items, object{"id": i + 1, "body": comment.Body, "user": object{"login": comment.Author}})
	}
	return paged(header, r, items)
}

func (s *State) saveComment(_ http.Header, r *http.Request) (int, any) {
	var request struct{ Body string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Body == "" || utf8.RuneCountInString(request.Body) > 65536 {
		return http.StatusUnprocessableEntity, "Validation Failed"
	}
	if r.Method == http.MethodPost {
		s.Comments = append(s.Comments, Comment{s.login(), request.Body})
		return http.StatusCreated, object{"id": len(s.Comments)}
	}
	// With write access, a token can edit anyone's comment.
	comment := byID(r, s.Comments)
	if comment == nil {
		return http.StatusNotFound, "Not Found"
	}
	comment.Body = request.Body
	return http.StatusOK, object{}
}

func (s *State) upload(_ http.Header, r *http.Request) (int, any) {
	var request struct {
		SHA   string `json:"commit_sha"`
		Ref   string `json:"ref"`
		SARIF string `json:"sarif"`
	}
	form := regexp.MustCompile(`^[0-9a-f]{40} refs/(heads/.+|tags/.+|pull/\d+/(merge|head))$`)
	if json.NewDecoder(r.Body).Decode(&request) != nil || !form.MatchString(request.SHA+" "+request.Ref) {
		return http.StatusUnprocessableEntity, "Invalid request: commit_sha or ref"
	}
	if slices.Contains(s.DeletedRefs, request.Ref) || strings.HasPrefix(request.Ref, "refs/heads/gh-readonly-queue/") {
		return http.StatusNotFound, fmt.Sprintf("ref '%s' not found in this repository", request.Ref)
	}
	packed, err := base64.StdEncoding.DecodeString(request.SARIF)
	if len(packed) > 10<<20 {
		return http.StatusRequestEntityTooLarge, "Payload Too Large"
	}
	unzipper, gzipErr := gzip.NewReader(bytes.NewReader(packed))
	if err != nil || gzipErr != nil {
		return http.StatusBadRequest, "Could not decode SARIF content"
	}
	data, err := io.ReadAll(unzipper)
	analysis := Analysis{Ref: request.Ref, SHA: request.SHA, Error: s.Rejection}
	if err = cmp.Or(err, CheckSARIF(data)); err != nil {
		analysis.Error = err.Error()
	} else {
		analysis.read(data)
	}
	s.Analyses = append(s.Analyses, analysis)
	return http.StatusAccepted, object{"id": strconv.Itoa(len(s.Analyses))}
}

func (a *Analysis) read(checked []byte) {
	log, _ := gosarif.FromBytes(checked)
	run := log.Runs[0]
	a.Tool = run.Tool.Driver.Name
	if details := run.AutomationDetails; details != nil {
		a.Category = (*details.ID)[:max(0, strings.LastIndex(*details.ID, "/"))]
	}
	for _, result := range run.Results {
		a.Rules = append(a.Rules, *result.RuleID)
	}
}

func (s *State) uploadStatus(_ http.Header, r *http.Request) (int, any) {
	analysis := byID(r, s.Analyses)
	if analysis == nil {
		return http.StatusNotFound, "Not Found"
	}
	analysis.Polls++
	switch {
	case analysis.Error == "":
		return http.StatusOK, object{"processing_status": "complete"}
	case analysis.Polls == 1:
		return http.StatusOK, object{"processing_status": "pending"}
	default:
		return http.StatusOK, object{"processing_status": "failed", "errors": []string{analysis.Error}}
	}
}

func (s *State) listAnalyses(header http.Header, r *http.Request) (int, any) {
	var items []object
	for i, a := range slices.Backward(s.Analyses) {
		if a.Ref == cmp.Or(r.FormValue("ref"), a.Ref) && a.Tool == cmp.Or(r.FormValue("tool_name"), a.Tool) {
			items = append(items, object{"id": i + 1, "category": a.Category, "commit_sha": a.SHA, "error": a.Error})
		}
	}
	if items == nil {
		return http.StatusNotFound, "no analysis found"
	}
	return paged(header, r, items)
}

func (s *State) analysis(_ http.Header, r *http.Request) (int, any) {
	analysis := byID(r, s.Analyses)
	if analysis == nil {
		return http.StatusNotFound, "Not Found"
	}
	if r.Header.Get("Accept") != "application/sarif+json" {
		return http.StatusOK, object{"category": analysis.Category}
	}
	// Only part of an upload comes back.
	results := []object{}
	for _, rule := range analysis.Rules {
		results = append(results, object{"ruleId": rule})
	}
	return http.StatusOK, object{"version": "2.1.0", "runs": []object{{"results": results}}}
}
