package github

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rampart/rampart/internal/version"
)

const (
	requestTimeout = 30 * time.Second
	attempts       = 3
	// mostWaiting is all the time that one client spends on failed calls and on waiting to try again.
	mostWaiting = 90 * time.Second
	perPage     = 100
)

// A Client makes the calls of one run. It is not safe for concurrent use.
type Client struct {
	run    Run
	api    *api.Client
	waited time.Duration
	// sleep is replaced in tests.
	sleep func(context.Context, time.Duration) error
}

// NewClient returns a client for the run's repository.
func NewClient(run Run, token string) (*Client, error) {
	if token == "" {
		return nil, errors.New("`github-token` is empty")
	}
	if run.Repo == "" {
		return nil, errors.New("GITHUB_REPOSITORY is not set")
	}
	client, err := api.NewClient(
		api.WithURLs(new(run.APIURL+"/"), new(run.APIURL+"/")),
		api.WithAuthToken(token),
		api.WithUserAgent("rampart/"+version.String()),
		api.WithTimeout(requestTimeout),
		api.WithDisableRateLimitCheck(),
	)
	return &Client{run: run, api: client, sleep: sleep}, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// repeatability says whether a call may be made again when it is not known to have had no effect.
type repeatability bool

const (
	repeatable repeatability = true
	onlyOnce   repeatability = false
)

// An apiCall is one request through go-github.
type apiCall[T any] func() (T, *api.Response, error)

// call makes one API call, again if GitHub allows it, and returns the number of the next page.
func call[T any](ctx context.Context, c *Client, repeat repeatability, do apiCall[T]) (T, int, error) {
	for attempt := 1; ; attempt++ {
		began := time.Now()
		value, response, err := do()
		if err == nil {
			return value, response.NextPage, nil
		}
		failure := callErrorOf(response, err)
		c.waited += time.Since(began)
		wait := time.Duration(attempt) * time.Second
		if failure.Limited {
			wait = waitAskedBy(response.Header)
		}
		transient := failure.Status == 0 || failure.Status >= http.StatusInternalServerError
		mayRetry := failure.Limited || transient && repeat == repeatable
		if !mayRetry || attempt == attempts || c.waited+wait > mostWaiting {
			return value, 0, failure
		}
		c.waited += wait
		if err := c.sleep(ctx, wait); err != nil {
			return value, 0, err
		}
	}
}

func waitAskedBy(header http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, err := strconv.ParseUint(header.Get(api.HeaderRateReset), 10, 32)
	if err == nil && header.Get(api.HeaderRateRemaining) == "0" {
		return max(0, time.Until(time.Unix(int64(reset), 0))) + time.Second
	}
	return time.Minute
}

// get reads a path that go-github has no method for, or reads too little of.
func get[T any](ctx context.Context, c *Client, path, accept string) (T, int, error) {
	return call(ctx, c, repeatable, func() (value T, _ *api.Response, _ error) {
		request, err := c.api.NewRequest(ctx, http.MethodGet, "repos/"+c.run.Owner+"/"+c.run.Repo+"/"+path, nil)
		if err != nil {
			return value, nil, err
		}
		request.Header.Set("Accept", accept)
		response, err := c.api.Do(request, &value)
		return value, response, err
	})
}

// A callError is a call that did not succeed.
type callError struct {
	// Status is 0 when there was no reply.
	Status int
	// Message is GitHub's raw text, or the network's.
	Message string
	Limited bool
}

func (f *callError) Error() string { return f.Message }

func callErrorOf(response *api.Response, err error) *callError {
	f := &callError{Message: err.Error()}
	if response == nil {
		return f
	}
	f.Status = response.StatusCode
	if reply, ok := errors.AsType[*api.ErrorResponse](err); ok {
		f.Message = strings.TrimSpace(strconv.Itoa(f.Status) + " " + reply.Message)
	}
	_, primary := errors.AsType[*api.RateLimitError](err)
	_, secondary := errors.AsType[*api.AbuseRateLimitError](err)
	asksToWait := response.Header.Get("Retry-After") != "" || strings.Contains(f.Message, "rate limit")
	f.Limited = primary || secondary || f.Status == http.StatusTooManyRequests ||
		f.Status == http.StatusForbidden && asksToWait
	return f
}

// forbidden reports whether the token may not do what was tried. GitHub hides some of that behind 404.
func forbidden(err error) bool {
	f, ok := errors.AsType[*callError](err)
	return ok && !f.Limited && (f.Status == http.StatusForbidden || f.Status == http.StatusNotFound)
}
