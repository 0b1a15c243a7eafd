package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/rampart/rampart/internal/rules"
)

const (
	commentPages = 50
	defaultLogin = "github-actions[bot]"
	// reportedMark opens the comment's second line, which remembers the rules that it has reported so far.
	reportedMark = "<!-- reported:"
)

// A Renderer gives a comment's Markdown, from the rules that fired in earlier runs.
type Renderer func(earlier []rules.ID) string

// Comment posts the category's comment on the run's pull request, or edits it if it is there.
// reported are the rules that fire now.
func (c *Client) Comment(ctx context.Context, category string, reported []rules.ID, render Renderer) error {
	marker := fmt.Sprintf("<!-- %s -->", category)
	existing, err := c.ownComment(ctx, marker)
	if err != nil {
		return err
	}
	earlier := reportedIn(existing.GetBody())
	body := marker + "\n" + reportedLine(slices.Concat(earlier, reported)) + "\n\n" + render(earlier)
	request := api.IssueCommentRequest{Body: body}

	if existing != nil {
		if existing.GetBody() == request.Body {
			return nil
		}
		_, _, err = call(ctx, c, repeatable, func() (*api.IssueComment, *api.Response, error) {
			return c.api.Issues.UpdateComment(ctx, c.run.Owner, c.run.Repo, existing.GetID(), request)
		})
		return err
	}
	_, _, err = call(ctx, c, onlyOnce, func() (*api.IssueComment, *api.Response, error) {
		return c.api.Issues.CreateComment(ctx, c.run.Owner, c.run.Repo, c.run.PullRequest.Number, request)
	})
	return err
}

func reportedLine(ids []rules.ID) string {
	words := []string{reportedMark}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		words = append(words, string(id))
	}
	return strings.Join(words, " ") + " -->"
}

func reportedIn(body string) []rules.ID {
	_, rest, _ := strings.Cut(body, reportedMark)
	names, _, _ := strings.Cut(rest, "-->")
	return knownRules(strings.Fields(names))
}

// ownComment finds the comment by its author too, since anyone can post the marker. It returns nil if there is none.
func (c *Client) ownComment(ctx context.Context, marker string) (*api.IssueComment, error) {
	var login string
	options := &api.IssueListCommentsOptions{ListOptions: api.ListOptions{PerPage: perPage}}
	for range commentPages {
		comments, next, err := call(ctx, c, repeatable, func() ([]*api.IssueComment, *api.Response, error) {
			return c.api.Issues.ListComments(ctx, c.run.Owner, c.run.Repo, c.run.PullRequest.Number, options)
		})
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			if !strings.HasPrefix(comment.GetBody(), marker) {
				continue
			}
			if login == "" {
				if login, err = c.login(ctx); err != nil {
					return nil, err
				}
			}
			if comment.GetUser().GetLogin() == login {
				return comment, nil
			}
		}
		if next == 0 {
			return nil, nil
		}
		options.Page = next
	}
	return nil, fmt.Errorf("the pull request has more than %d comments", commentPages*perPage)
}

// login returns the name that the token posts under.
func (c *Client) login(ctx context.Context) (string, error) {
	user, _, err := call(ctx, c, repeatable, func() (*api.User, *api.Response, error) {
		return c.api.Users.Get(ctx, "")
	})
	if !forbidden(err) {
		return user.GetLogin(), err
	}
	// The workflow's token and an app's are no user's. Only GraphQL tells them apart.
	var reply struct {
		Data struct{ Viewer struct{ Login string } }
	}
	endpoint := strings.TrimSuffix(c.run.APIURL, "/v3") + "/graphql"
	request, err := c.api.NewRequest(ctx, http.MethodPost, endpoint, map[string]string{"query": "{viewer{login}}"})
	if err != nil {
		return "", err
	}
	_, err = c.api.Do(request, &reply)
	if err != nil || reply.Data.Viewer.Login == "" {
		return defaultLogin, nil
	}
	return strings.TrimSuffix(reply.Data.Viewer.Login, "[bot]") + "[bot]", nil
}
