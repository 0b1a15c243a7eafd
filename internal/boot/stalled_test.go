package boot

import (
	"testing"
	"time"
)

func TestAServerThatHasJustStartedHasNotStalled(t *testing.T) {
	var steady steadiness
	if steady.hasLasted(time.Hour, observation{}) {
		t.Error("the first look counts as an hour without change")
	}
	if !steady.hasLasted(0, observation{}) {
		t.Error("the same observation counts as a change")
	}
}
