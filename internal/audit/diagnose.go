package audit

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/inert"
)

// unreached says which endpoints could not be audited at all, and what to do about each.
func unreached(c *capture.Capture) []string {
	var reasons []string
	for _, miss := range unanswered(c) {
		reasons = append(reasons, diagnoseMiss(miss))
	}
	for _, e := range c.Endpoints {
		if !e.Secondary && !e.Served() {
			reasons = append(reasons, diagnoseEndpoint(c, e))
		} else if option := checks.RefusedCredentials(e); option != "" {
			reasons = append(reasons, fmt.Sprintf("%s does not accept the `%s` that was given.", address(e.Place), option))
		}
	}
	for _, announced := range c.Server.Unopened {
		if announced.MCP {
			reasons = append(reasons, fmt.Sprintf("The server announced an MCP endpoint on port %d, and never opened it. See its log.", announced.Port))
		}
	}
	if late := c.Server.Unprobed; len(late) > 0 {
		reasons = append(reasons, fmt.Sprintf("The server kept opening ports, and %s was not tested. Set `port` to scan one port only.", late[0]))
	}
	if failing := c.Server.Unready; len(failing) > 0 {
		const advice = "Give the server what that port needs, or set `port` to scan one port only."
		reasons = append(reasons, failing[0]+" gave only server errors, and may be an MCP endpoint. "+advice)
	}
	if reasons == nil && !c.Served() {
		return []string{"Nothing answered as MCP."}
	}
	return slices.Compact(reasons)
}

// unanswered returns a miss for each route that was expected to be MCP and has no endpoint.
// With no endpoint at all, it returns the first miss of each address.
func unanswered(c *capture.Capture) []capture.Miss {
	var misses []capture.Miss
	for _, miss := range c.Misses {
		reported := slices.ContainsFunc(misses, func(earlier capture.Miss) bool {
			return sameRoute(earlier.Place, miss.Place) || !isExpected(miss) && earlier.Address == miss.Address
		})
		found := slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool { return makesUpFor(e, miss) })
		if !reported && !found {
			misses = append(misses, miss)
		}
	}
	return misses
}

func isExpected(miss capture.Miss) bool { return miss.Named || miss.Pending }

// makesUpFor reports whether the endpoint is what was sought at the miss.
func makesUpFor(e *capture.Endpoint, miss capture.Miss) bool {
	switch {
	case miss.Named:
		return sameRoute(e.Place, miss.Place)
	case miss.Pending:
		return e.Route == miss.Route && e.Port() == miss.Port()
	default:
		return true
	}
}

func sameRoute(a, b capture.Place) bool {
	return strings.TrimSuffix(a.Route, "/") == strings.TrimSuffix(b.Route, "/")
}

func diagnoseMiss(miss capture.Miss) string {
	if miss.NotSent != "" {
		return fmt.Sprintf("%s may be an MCP endpoint, and was not tried, as %s.", address(miss.Place), miss.NotSent.Reason())
	}
	reply := miss.Exchange.Reply
	advice := "Check the path: Streamable HTTP is usually at `/mcp`, and HTTP+SSE at `/sse`."
	switch {
	case reply.Failure == capture.Unreachable:
		advice = "Check that the server is running, and the host and port."
	case reply.Failure == capture.TimedOut:
		advice = "Check that this is the MCP endpoint, and that the server is not stuck."
	case reply.Failure == capture.Encoded:
		advice = "rampart asks for `Accept-Encoding: identity`, and cannot read that encoding. Have the server or its proxy honour the header."
	case reply.Failure == capture.TooLarge || reply.Answer == capture.Stray:
		advice = "An MCP server answers with one JSON-RPC message that has the request's id."
	case reply.Status == 0:
		advice = "Check the port, and whether it takes `http` or `https`."
	case reply.Status/100 == 3:
		advice = "It redirects to " + excerpt(reply.Header.Get("Location")) + ", which rampart does not follow. Give the endpoint's final URL, or a `token` if that is a sign-in page."
	case reply.Status >= 500:
		advice = "The server is failing or not ready; see its log."
	case reply.Header.MediaType() == "text/html" && reply.Status/100 == 2:
		advice = "That is a web page. " + advice
	}
	if miss.Pending && !miss.Named {
		return fmt.Sprintf("%s may be an MCP endpoint, but the only reply was %s. %s", address(miss.Place), observed(reply), advice)
	}
	return fmt.Sprintf("No MCP endpoint at %s: the first request got %s. %s", address(miss.Place), observed(reply), advice)
}

func diagnoseEndpoint(c *capture.Capture, e *capture.Endpoint) string {
	x := e.Control()
	reply := x.Reply
	refusal := fmt.Sprintf("A normal request to %s got %s.", address(e.Place), observed(reply))
	mentionsHost := reply.Status != http.StatusUnauthorized && strings.Contains(strings.ToLower(reply.Body), "host")
	switch {
	case reply.Failure == capture.Untrusted:
		return fmt.Sprintf("The certificate at %s does not verify (%s), so nothing was sent. Give its issuer in `ca-file`, or the name that it is for in `host`.", address(e.Place), excerpt(reply.Detail))
	case reply.Status == http.StatusTooManyRequests:
		return refusal + " Raise the server's rate limit for the scan, or wait for it to pass."
	case reply.Failure == capture.Encoded:
		return refusal + " rampart asks for `Accept-Encoding: identity`, and cannot read that encoding."
	case reply.Status == http.StatusMisdirectedRequest, mentionsHost:
		return fmt.Sprintf("%s The server does not accept %s; set `host` to a name that it does.", refusal, inert.Quote("Host: "+e.Host))
	case x.RequiresAuth() && c.OAuth.TriedForToken():
		return refusal + " " + whyNoToken(c)
	case x.RequiresAuth() && x.Request.Credentialed:
		return refusal + " The server does not accept the credentials that were given. Check `token`, and set `token-header` if it is not sent as `Authorization: Bearer`."
	case reply.Status == http.StatusUnauthorized:
		return refusal + " Only what needs no token was tested. " + cmp.Or(whyNoToken(c), howToGiveToken(c))
	case x.RequiresAuth():
		return refusal + " If the server wants credentials, give `token` or `headers`; if it checks the Host, set `host` to a name that it accepts; if MCP is elsewhere, set `path`."
	default:
		return refusal + " The handshake worked, but a listing did not. If it wants credentials, give `token` or `headers`."
	}
}

func howToGiveToken(c *capture.Capture) string {
	const supply = "as `token` (or `RAMPART_TOKEN`)"
	if c.Server.Kind.Started() {
		return "Put `{token}` in `env` or `args` where the server reads its token, and rampart generates one. Or give one that it accepts " + supply + ". If it makes its own, set `token-command`."
	}
	return "Give a token that it accepts " + supply + ", with `token-header` if it is not sent as `Authorization: Bearer`."
}

func address(p capture.Place) string { return inert.Quote(p.Scheme + "://" + p.Address + p.Route) }

func observed(reply capture.Reply) string {
	detail := strings.TrimSpace(cmp.Or(reply.Detail, reply.Body))
	if detail == "" || reply.Header.MediaType() == "text/html" {
		return reply.Summary()
	}
	return reply.Summary() + " (" + excerpt(detail) + ")"
}

func excerpt(text string) string { return inert.Quote(inert.Clip(text, 160)) }
