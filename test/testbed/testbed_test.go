package testbed_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
)

func TestEveryFixtureServesTheOfficialClient(t *testing.T) {
	testbed.Isolated(t, func(t *testing.T) {
		for _, f := range testbed.All() {
			t.Run(f.Name, func(t *testing.T) {
				t.Parallel()
				server := f.Require(t).Serve(t)
				tools, err := testbed.ListTools(t, server.URL, server.Address.String())
				if f.Token != "" {
					if err == nil || !strings.Contains(err.Error(), "Unauthorized") {
						t.Errorf("with no token: tools %v, error %v", tools, err)
					}
				} else if !slices.Equal(tools, []string{"echo"}) {
					t.Errorf("tools %v, error %v", tools, err)
				}
			})
		}
	})
}

func TestWildcardServerIsNotStartedOnTheMachinesOwnNetwork(t *testing.T) {
	build := testbed.Build{Fixture: testbed.Named("go-sdk-1.9.1-wildcard")}
	if _, err := build.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "every interface") {
		t.Errorf("error = %v", err)
	}
}
