package probe

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/signin"
)

// Hide keeps a secret that has come up during the scan out of the capture.
func (e *Endpoint) Hide(value string, mask secret.Mask) {
	const shortest = 8 // Anything shorter occurs by chance, and hiding it would garble the rest.
	if len(value) >= shortest {
		e.run.oauth.remember(secret.List{value: mask})
	}
}

func (o *oauth) remember(secrets secret.List) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.secrets == nil {
		o.secrets = secret.List{}
	}
	o.secrets.Merge(secrets)
}

// announce is for secrets that the reader of the server's log must know before they are sent.
func (r *run) announce(secrets secret.List) {
	delete(secrets, "")
	r.oauth.remember(secrets)
	if r.plan.OnSecrets != nil && len(secrets) > 0 {
		r.plan.OnSecrets(secrets)
	}
}

// oauthSecrets returns all that has come up, and makes it known.
func (r *run) oauthSecrets() secret.List {
	all := secret.List{}
	all.Merge(r.oauth.secrets)
	if r.plan.Issuer != nil {
		for _, token := range r.plan.Issuer.Tokens() {
			all.Add(token, secret.Possible)
		}
	}
	r.announce(all)
	return all
}

func (r *run) recordOAuth(c *capture.Capture, redact redaction) {
	o := &r.oauth
	if o.server != nil {
		recorded := *o.server.Evidence
		recorded.Attempts = redact.attempts(recorded.Attempts)
		c.Others = append(c.Others, &recorded)
	}
	if o.server == nil && o.resourceURL == nil && o.evidence.Issuer == nil {
		return
	}
	recorded := o.evidence
	if o.server != nil && o.server.failure != nil {
		recorded.SignInFailure, recorded.SignInObstacle = o.server.failure.Error(), signin.ObstacleOf(o.server.failure)
	}
	recorded.Server = redact.Excerpt(recorded.Server, keptHeader)
	recorded.Attempts = redact.attempts(recorded.Attempts)
	if recorded.Issuer != nil {
		seen := r.plan.Issuer.Requests()
		seen.Discovered, seen.Unknown = redact.Text(seen.Discovered), redact.Lines(seen.Unknown)
		recorded.Issuer.Requests = seen
		recorded.Issuer.Audiences = redact.Lines(recorded.Issuer.Audiences)
		recorded.Issuer.Scopes = redact.Lines(recorded.Issuer.Scopes)
	}
	c.OAuth = &recorded
}
