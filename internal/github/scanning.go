package github

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/sarif"
)

const (
	acceptJSON  = "application/vnd.github+json"
	acceptSARIF = "application/sarif+json"
	// analysisPages bounds the search for a category among a branch's analyses.
	analysisPages = 5
	lastPollWait  = 8 * time.Second
)

// ErrPending is returned by [Client.Upload] when GitHub took the results but had not judged them in time.
var ErrPending = errors.New("code scanning is still processing the results")

// A rejectionError is code scanning's reasons for discarding an upload that it had queued.
type rejectionError struct{ reasons []string }

func (r rejectionError) Error() string { return strings.Join(r.reasons, "; ") }

// Upload sends a SARIF log to code scanning and waits, briefly, to hear whether it was accepted.
func (c *Client) Upload(ctx context.Context, commit Commit, log []byte) error {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if _, err := zipper.Write(log); err != nil {
		return err
	}
	if err := zipper.Close(); err != nil {
		return err
	}
	encoded := base64.StdEncoding.EncodeToString(packed.Bytes())
	analysis := api.SarifAnalysis{CommitSHA: commit.SHA, Ref: commit.Ref, Sarif: encoded}
	receipt, _, err := call(ctx, c, repeatable, func() (*api.SarifID, *api.Response, error) {
		return c.api.CodeScanning.UploadSarif(ctx, c.run.Owner, c.run.Repo, analysis)
	})
	if err != nil {
		return err
	}
	return c.awaitProcessing(ctx, receipt.GetID())
}

func (c *Client) awaitProcessing(ctx context.Context, id string) error {
	type status struct {
		Processing string   `json:"processing_status"`
		Errors     []string `json:"errors"`
	}
	for wait := time.Second / 2; wait <= lastPollWait; wait *= 2 {
		if err := c.sleep(ctx, wait); err != nil {
			return err
		}
		now, _, err := get[status](ctx, c, "code-scanning/sarifs/"+url.PathEscape(id), acceptJSON)
		switch {
		case now.Processing == "complete":
			return nil
		case now.Processing == "failed":
			return rejectionError{now.Errors}
		case err != nil && !forbidden(err): // a new upload is 404 at first
			return ErrPending
		}
	}
	return ErrPending
}

// BaseAlerts returns the rules that had alerts in a branch's latest analysis of the category, and whether there is one.
func (c *Client) BaseAlerts(ctx context.Context, branch, tool, category string) ([]rules.ID, bool, error) {
	query := url.Values{"ref": {"refs/heads/" + branch}, "tool_name": {tool}, "per_page": {fmt.Sprint(perPage)}}
	for page := 1; page <= analysisPages; {
		query.Set("page", fmt.Sprint(page))
		analyses, next, err := get[[]*api.ScanningAnalysis](ctx, c, "code-scanning/analyses?"+query.Encode(), acceptJSON)
		if forbidden(err) {
			break
		}
		if err != nil {
			return nil, false, err
		}
		for _, analysis := range analyses {
			if strings.TrimSuffix(analysis.GetCategory(), "/") == category && analysis.GetError() == "" {
				ids, err := c.alertsOf(ctx, analysis.GetID())
				return ids, err == nil, err
			}
		}
		if next <= page {
			break
		}
		page = next
	}
	return nil, false, nil
}

func (c *Client) alertsOf(ctx context.Context, analysis int64) ([]rules.ID, error) {
	log, _, err := get[json.RawMessage](ctx, c, fmt.Sprintf("code-scanning/analyses/%d", analysis), acceptSARIF)
	if err != nil {
		return nil, err
	}
	names, err := sarif.RuleIDs(log)
	return knownRules(names), err
}

// knownRules keeps the names that are rules, so that nothing else read from GitHub is ever shown.
func knownRules(names []string) []rules.ID {
	var ids []rules.ID
	for _, name := range names {
		if rule, ok := checks.Lookup(name); ok {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}
