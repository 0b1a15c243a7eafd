package await

import (
	"testing"
	"time"
)

func TestAServerThatHasJustStartedHasNotStalled(t *testing.T) {
	var steady steadiness
	if steady.hasLasted(time.Hour, Observation{}) {
		t.Error("the first look counts as an hour without change")
	}
	if !steady.hasLasted(0, Observation{}) {
		t.Error("the same observation counts as a change")
	}
}
