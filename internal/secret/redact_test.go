package secret

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const token = "s3cr3t-Qm9v7ZkP2xWd"

func TestExcerptNeverShowsHalfASecret(t *testing.T) {
	r := List{token: Token}.Redactor()
	for offset := range 200 {
		if got := r.Excerpt(strings.Repeat(" ", offset)+strings.Repeat(token, 100), 150); strings.Contains(got, token[:2]) {
			t.Fatalf("offset %d: %q", offset, got)
		}
	}
}

func TestShortSecretsAreWholeWords(t *testing.T) {
	if got := (List{"dev": Token}).Redactor().Text("Bearer dev, not device"); got != "Bearer <token>, not device" {
		t.Error(got)
	}
}

func TestRedactingTwiceChangesNothing(t *testing.T) {
	r := List{"password": Header, "hunter2": Password, "token": Query, token: Token}.Redactor()
	if got := r.Text(r.Text("hunter2 " + token)); got != "<password> <token>" {
		t.Error(got)
	}
}

func TestFindsTellsASecretFromItsMask(t *testing.T) {
	r := List{token: Token, "Bearer " + token: Setting, "other-secret": Possible}.Redactor()
	for text, want := range map[string]bool{
		"Bearer " + token: true, base64.StdEncoding.EncodeToString([]byte("x" + token)): true,
		"Bearer <token>": false, "other-secret": false,
	} {
		if got := r.Finds(text, Token); got != want {
			t.Errorf("%s: %t", text, got)
		}
	}
}

func TestFieldsReachesEveryStringAndSparesWords(t *testing.T) {
	type note struct{ Text string }
	type data struct {
		Lines   []string
		ByName  map[string]note
		Pointer *note
		Missing *note
	}
	got := data{[]string{"a " + token, "application/json"}, map[string]note{"k": {token}}, &note{token}, nil}
	List{token: Token, "application/json": Header}.Fields(&got)
	want := data{[]string{"a <token>", "application/json"}, map[string]note{"k": {"<token>"}}, &note{"<token>"}, nil}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCopiesSeeWhatIsAddedLater(t *testing.T) {
	r := List{}.Redactor()
	copied := r
	before := copied.Text(token)
	r.Add(List{token: Token})
	if after := copied.Text(token); before != token || after != "<token>" {
		t.Errorf("got %s, then %s", before, after)
	}
}

func TestLongLinesAreCutWithoutHalfASecret(t *testing.T) {
	const token = "SECRET-SECRET-SECRET"
	redactor := List{token: Token}.Redactor()
	for _, before := range []int{0, 2<<10 - 5, 64<<10 - 5, 1 << 20} {
		var out strings.Builder
		redactor.Copy(&out, strings.NewReader(strings.Repeat(".", before)+token+"\nnext"))
		if text := out.String(); strings.Contains(text, "S") || !strings.HasSuffix(text, "\nnext\n") || len(text) > 3<<10 {
			t.Errorf("after %d bytes: %d bytes that end in %q", before, len(text), text[max(0, len(text)-40):])
		}
	}
}
