package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

const discoverMethod = "server/discover"

// modernEra is 2026-07-28, which has no handshake and no sessions: each request describes itself.
type modernEra struct{}

func (modernEra) open(context.Context, *Attempt, ...Edit) (*Session, capture.Exchange) {
	return &Session{}, capture.Exchange{}
}

func (modernEra) handshake(context.Context, *Attempt, *Session) (string, bool) { return "", true }

func (modernEra) confirm(context.Context, *Attempt, *Session) {}

func (modernEra) exchange(ctx context.Context, a *Attempt, r Request) capture.Reply {
	return exchangeDirectly(ctx, a, r)
}

func (modernEra) join(*Request, *Session) {}

func (modernEra) withSessionID(string) Edit { return All() }

func (modernEra) describe(r *Request, method, params string) string {
	r.Header = r.Header.With(capture.MethodHeader, method)
	if params != "" {
		params += ","
	}
	const meta = `"_meta":{"%[1]s/protocolVersion":%[2]q,"%[1]s/clientCapabilities":{},"%[1]s/clientInfo":%[3]s}`
	return params + fmt.Sprintf(meta, "io.modelcontextprotocol", capture.Modern, clientInfo)
}

func (modernEra) cheapestMethod() string { return discoverMethod }

func (modernEra) streamPatience(e *Endpoint) time.Duration { return e.ShortWait() }

// declaresModern reports whether a server that served a 2026-07-28 listing also says that it speaks that revision.
// An older server with no sessions serves the listing too, and a gateway may know no server/discover.
func declaresModern(ctx context.Context, a *Attempt, listing capture.Exchange) bool {
	if strings.Contains(listing.Reply.Body, `"resultType"`) {
		return true
	}
	x := listing
	if a.Endpoint.method != discoverMethod {
		x = a.Send(ctx, a.Endpoint.Ping(nil))
	}
	return x.Served() && strings.Contains(x.Reply.Body, `"`+string(capture.Modern)+`"`)
}
