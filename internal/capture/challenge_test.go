package capture

import (
	"slices"
	"testing"
)

var challenges = map[string]Challenge{
	`Bearer resource_metadata="http://a/m?tenant=1", scope="a b"`:                {"http://a/m?tenant=1", []string{"a", "b"}},
	`Bearer error_description="no \"scope=x\" here", Resource_Metadata=http://a`: {MetadataURL: "http://a"},
	`Basic realm="scope=x"`: {},
}

func TestChallenge(t *testing.T) {
	for header, want := range challenges {
		if got := ParseChallenge(header); got.MetadataURL != want.MetadataURL || !slices.Equal(got.Scopes, want.Scopes) {
			t.Errorf("%s: got %+v", header, got)
		}
	}
}

func FuzzChallenge(f *testing.F) {
	for header := range challenges {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if got := ParseChallenge(header); slices.Contains(got.Scopes, "") || len(got.MetadataURL) > len(header) {
			t.Errorf("%q: got %+v", header, got)
		}
	})
}
