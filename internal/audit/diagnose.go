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
	"github.com/rampart/rampart/internal/rules"
)

// whyIncomplete says what was not seen and what to do about it. It is empty for a complete audit.
func whyIncomplete(c *capture.Capture, verdicts map[rules.ID]rules.Verdict) []string {
	var reasons []string
	for _, miss := range unanswered(c) {
		reasons = append(reasons, diagnoseMiss(miss))
	}
	for _, d := range c.Endpoints {
		if !d.Secondary && !d.Served() {
			reasons = append(reasons, diagnoseDoor(c, d))
		}
	}
	if reasons == nil && !c.Served() {
		reasons = []string{"Nothing answered as MCP."}
	}
	if reasons != nil {
		return slices.Compact(reasons)
	}

	var doubts []string
	ids := map[string][]string{}
	for _, rule := range checks.Catalog() {
		if v := verdicts[rule.ID]; v.Status == rules.Inconclusive && rule.Severity >= rules.High {
			if ids[v.Message] == nil {
				doubts = append(doubts, v.Message)
			}
			ids[v.Message] = append(ids[v.Message], string(rule.ID))
		}
	}
	for _, doubt := range doubts {
		reasons = append(reasons, fmt.Sprintf("%s could not be decided: %s.", strings.Join(ids[doubt], ", "), doubt))
	}
	if reasons != nil {
		reasons = append(reasons, remedy(c))
	}
	return reasons
}

func remedy(c *capture.Capture) string {
	const allow = "`allow-incomplete` gates on what could be seen."
	switch {
	case c.Outage != nil:
		return "Fix what stopped the server, and scan again."
	case slices.ContainsFunc(c.Endpoints, throttled):
		return "Raise the server's rate limit for the scan. " + allow
	default:
		return "Have the server refuse such requests with a 4xx status; an error or silence proves nothing. " + allow
	}
}

func throttled(d capture.Endpoint) bool {
	return slices.ContainsFunc(d.Exchanges, func(x capture.Exchange) bool { return x.Reply.Status == http.StatusTooManyRequests })
}

// unanswered returns a miss for each named route that no door stands for or, with no door at all, the first of each address.
func unanswered(c *capture.Capture) []capture.Miss {
	var misses []capture.Miss
	for _, miss := range c.Misses {
		same := func(route string) bool { return strings.TrimSuffix(route, "/") == strings.TrimSuffix(miss.Route, "/") }
		told := slices.ContainsFunc(misses, func(m capture.Miss) bool { return same(m.Route) || !miss.Named && m.Address == miss.Address })
		found := slices.ContainsFunc(c.Endpoints, func(d capture.Endpoint) bool { return !miss.Named || same(d.Route) })
		if !told && !found {
			misses = append(misses, miss)
		}
	}
	return misses
}

func diagnoseMiss(miss capture.Miss) string {
	reply := miss.Exchange.Reply
	advice := "Check the path: Streamable HTTP is usually at `/mcp`, and HTTP+SSE at `/sse`."
	switch {
	case reply.Failure == capture.Unreachable:
		advice = "Check that the server is running, and the host and port."
	case reply.Failure == capture.TimedOut:
		advice = "Check that this is the MCP endpoint, and that the server is not stuck."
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
	return fmt.Sprintf("No MCP endpoint at %s: the first request got %s. %s", address(miss.Place), observed(reply), advice)
}

func diagnoseDoor(c *capture.Capture, d capture.Endpoint) string {
	x := d.Control()
	reply := x.Reply
	refusal := fmt.Sprintf("The control at %s got %s.", address(d.Place), observed(reply))
	aboutHost := reply.Status == http.StatusMisdirectedRequest || reply.Status != http.StatusUnauthorized && strings.Contains(strings.ToLower(reply.Body), "host")
	switch {
	case reply.Failure == capture.Untrusted:
		return fmt.Sprintf("The certificate at %s does not verify (%s), so nothing was sent. Give its issuer in `ca-file`, or the name that it is for in `host`.", address(d.Place), excerpt(reply.Detail))
	case reply.Status == http.StatusTooManyRequests:
		return refusal + " Raise the server's rate limit for the scan, or wait for it to pass."
	case aboutHost:
		return fmt.Sprintf("%s The server does not accept %s; set `host` to a name that it does.", refusal, inert.Quote("Host: "+d.Host))
	case x.RequiresAuth() && x.Request.Credentialed:
		return refusal + " The server does not accept the credentials that were given. Check `token`, and set `token-header` if it is not sent as `Authorization: Bearer`."
	case reply.Status == http.StatusUnauthorized:
		return refusal + " Only what a stranger can see was judged. " + howToSignIn(c, d)
	case x.RequiresAuth():
		return refusal + " If the server wants credentials, give `token` or `headers`; if it checks the Host, set `host` to a name that it accepts; if MCP is elsewhere, set `path`."
	default:
		return refusal + " The server shook hands, but did not serve a listing. If it wants credentials, give `token` or `headers`."
	}
}

func howToSignIn(c *capture.Capture, d capture.Endpoint) string {
	const supply = "as `token` (or `RAMPART_TOKEN`)"
	switch {
	case d.MetadataURL() != "":
		return fmt.Sprintf("It uses OAuth: get an access token from the authorization server named in %s, and give it %s. With none to be had, set `allow-incomplete`.", excerpt(d.MetadataURL()), supply)
	case c.Server.Kind.Started():
		return "Put `{token}` in `env` or `args` where the server reads its token, and rampart invents one; or give one that it accepts " + supply + "."
	default:
		return "Give a token that it accepts " + supply + ", with `token-header` if it is not sent as `Authorization: Bearer`."
	}
}

// notes are the limits of a scan that do not make it incomplete.
func notes(c *capture.Capture) []string {
	all := slices.Clone(c.Server.Notes)
	onlySSE := c.Served()
	for _, d := range c.Endpoints {
		onlySSE = onlySSE && (!d.Served() || d.Era == capture.SSE)
		if d.Secondary && !d.Served() {
			all = append(all, fmt.Sprintf("%s was not tested: its control got %s.", address(d.Place), d.Control().Reply.Summary()))
		}
		if !d.Secondary && d.Sessions != nil && d.Sessions.Single {
			all = append(all, fmt.Sprintf("%s keeps one session at a time, so every probe used that one.", address(d.Place)))
		}
	}
	if onlySSE {
		all = append(all, "Only the deprecated HTTP+SSE transport answered. If the server can also speak Streamable HTTP, start it that way and scan that too.")
	}
	if c.Server.TokenInvented {
		all = append(all, "The server was started with a token. The result does not hold for anyone who runs it without one.")
	}
	return slices.Compact(all)
}

func address(p capture.Place) string { return inert.Quote(p.Scheme + "://" + p.Address + p.Route) }

func observed(reply capture.Reply) string {
	detail := strings.TrimSpace(cmp.Or(reply.Detail, reply.Body))
	if detail == "" || reply.Header.MediaType() == "text/html" {
		return reply.Summary()
	}
	return reply.Summary() + " (" + excerpt(detail) + ")"
}

func excerpt(text string) string { return inert.Quote(capture.Clip(text, 160)) }
