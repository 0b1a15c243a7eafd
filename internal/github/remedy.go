package github

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// Warning says in one message what could not be published and what to do about it.
// It is empty when both errors are nil. Backticks mark code, and enclose whatever GitHub wrote.
func (r Run) Warning(uploadErr, commentErr error) string {
	var lost, remedies, permissions []string
	for _, part := range []struct {
		err                     error
		lost, input, permission string
	}{
		{uploadErr, "results were not uploaded to code scanning", "upload-sarif", "`security-events: write`"},
		{commentErr, "comment was not posted", "comment", "`pull-requests: write`"},
	} {
		if part.err == nil {
			continue
		}
		lost = append(lost, part.lost)
		remedy := remedyFor(part.err, part.input)
		switch {
		case remedy == "":
			permissions = append(permissions, part.permission)
		case !slices.Contains(remedies, remedy):
			remedies = append(remedies, remedy)
		}
	}
	if lost == nil {
		return ""
	}
	if permissions != nil {
		remedies = append(remedies, r.permissionRemedy(permissions))
	}
	return fmt.Sprintf("The %s: %s. The summary, the files and the gate are not affected.",
		strings.Join(lost, ", and the "), strings.Join(remedies, ". Also, "))
}

func (r Run) permissionRemedy(permissions []string) string {
	needed := strings.Join(permissions, " and ")
	if r.ReadOnly == "" {
		return "the token lacks a permission. Add " + needed + " to the job's `permissions`"
	}
	if r.ReadOnly == byDependabot {
		return r.ReadOnly + " gets a read-only token unless the job's `permissions` has " + needed
	}
	return r.ReadOnly + " gets a read-only token. Read the job summary instead; for alerts, " +
		"pass the `sarif-file` output to `github/codeql-action/upload-sarif`, which forks may use"
}

// remedyFor is empty when a permission is all that is missing.
func remedyFor(err error, input string) string {
	said := inert.Quote(inert.Clip(err.Error(), 500))
	if _, ok := errors.AsType[rejectionError](err); ok {
		return "code scanning rejected them with " + said + ". Check that `source` and `category` are right"
	}
	f, ok := errors.AsType[*callError](err)
	if !ok {
		return inert.Line(err.Error())
	}
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(f.Message), text) }
	switch {
	case f.Limited:
		return "GitHub's rate limit did not lift in time. Run the job again later"
	case f.Status == http.StatusUnauthorized:
		return "GitHub does not accept `github-token`. Leave it unset, or give a valid one"
	case forbidden(err) && mentions("enabled"):
		return "code scanning is not enabled for this repository. Enable Code Security in its settings, or set `upload-sarif: false`"
	case forbidden(err) && (mentions("archived") || mentions("locked")):
		return fmt.Sprintf("GitHub answered %s. Set `%s: false` to stop trying", said, input)
	case mentions("not found in this repository"):
		return "GitHub answered " + said + ". The branch was probably deleted during the run"
	case forbidden(err):
		return ""
	case f.Status == 0:
		return "GitHub's API could not be reached (" + said + "). Run the job again later"
	case f.Status >= http.StatusInternalServerError:
		return "GitHub answered " + said + ". Run the job again later"
	default:
		return "GitHub answered " + said
	}
}
