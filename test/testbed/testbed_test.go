package testbed_test

import (
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
)

func TestWildcardServerIsNotStartedOnTheMachinesOwnNetwork(t *testing.T) {
	build := testbed.Build{Fixture: testbed.Named("go-sdk-1.9.1-wildcard")}
	if _, err := build.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "every interface") {
		t.Errorf("error = %v", err)
	}
}
