package routes

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/shape"
)

// Control returns the result of a plain route's or a WebSocket's control.
func Control(e *capture.Endpoint) probe.Result {
	results := slices.Concat(probe.RouteControl.Results(e), probe.SocketControl.Results(e))
	if !results.Any() {
		return probe.Result{Endpoint: e}
	}
	return results[0]
}

// Alike reports whether two replies have the same status and, as far as is known, the same shape.
func Alike(a, b capture.Reply) bool {
	return a.Status == b.Status && (a.Shape == nil || b.Shape == nil || a.Shape.SameAs(*b.Shape))
}

// isLikeMadeUp reports whether a route got what a made-up path did. That one may be nil.
func isLikeMadeUp(e, madeUp *capture.Endpoint) bool {
	return madeUp != nil && Alike(Control(e).Reply, Control(madeUp).Reply)
}

// standsOut reports whether a route's reply alone shows that it is there.
func standsOut(e, madeUp *capture.Endpoint) bool {
	control := Control(e)
	return control.Attempt.Sent > 0 && control.Reply.Status != http.StatusNotFound && !isLikeMadeUp(e, madeUp)
}

// gaveOwnError reports whether a GET reached the handler of a route that may have data, and failed there.
func gaveOwnError(e, madeUp *capture.Endpoint) bool {
	control := Control(e)
	failed := control.Answered() && control.Reply.Status >= http.StatusBadRequest && !control.RequiresAuth()
	if !failed || isPublicByName(e.Route) || isLikeMadeUp(e, madeUp) {
		return false
	}
	return control.Reply.Status != http.StatusNotFound || control.Content() == shape.Object
}

// writeMethod returns a method with which a route writes, or "".
func writeMethod(declared *capture.Declaration, control probe.Result) string {
	if declared == nil {
		return ""
	}
	// A handler that is registered for every method checks the method itself.
	if declared.Methods == nil && control.Reply.Status == http.StatusMethodNotAllowed {
		return http.MethodPost
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if slices.Contains(declared.Methods, method) {
			return method
		}
	}
	return ""
}
