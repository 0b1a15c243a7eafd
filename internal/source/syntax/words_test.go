package syntax

import (
	"fmt"
	"slices"
	"testing"
)

func FuzzKeywordsAgreeWithMentions(f *testing.F) {
	words := []string{"run", "run_async", "req.url", `"fastmcp"`, "express", "express.json"}
	for i := range 100 { // more than there are bits
		words = append(words, fmt.Sprint(i, "xy"))
	}
	keywords := NewKeywords(words...)
	for _, seed := range []string{"", "run", "rerun run_asynch", `a"fastmcp"b`, "express.json() req.ur", "1xy 99xy 1xy"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !Mentions(data, word) })
		got := keywords.In(data)
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestOccurrencesAreWholeNames(t *testing.T) {
	got := slices.Collect(Occurrences([]byte("run rerun run_ $run a.run(run"), "run"))
	if want := []int{0, 22, 26}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
