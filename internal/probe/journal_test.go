package probe

import (
	"net/http"
	"testing"

	"github.com/rampart/rampart/internal/capture"
)

func TestARequestThatOthersOvertookStaysTheSuspect(t *testing.T) {
	var j journal
	finishSlow := j.begin(capture.NamedExchange{Probe: "slow"})
	for range 20 {
		j.begin(capture.NamedExchange{Probe: "quick"})(capture.Reply{Status: http.StatusForbidden})
	}
	finishLater := j.begin(capture.NamedExchange{Probe: "later"})
	finishLater(capture.Reply{Failure: capture.Dropped})
	finishSlow(capture.Reply{Failure: capture.Dropped})

	if got := suspects(j.take()); len(got) != 2 || got[0].Probe != "slow" {
		t.Errorf("suspects: %+v", got)
	}
}
