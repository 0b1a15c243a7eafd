package signin

import (
	"fmt"
	"testing"
)

// pages maps a page to what is sent by a user with no password, and by one with a password.
var pages = map[string][2]string{
	`<form method=POST><input type=hidden name=id value="a&amp;b">
	 <button name=do value=deny>Deny</button><button name=do value=yes>Allow</button></form>`: {
		"POST  do=yes&id=a%26b", "POST  do=yes&id=a%26b",
	},
	`<form action=/no><button>Don't allow</button></form><form action=/yes><input type=submit value=OK></form>`: {
		"GET /yes ", "GET /yes ",
	},
	`<form method=post action=/a><input type=checkbox name=s value=read checked><input type=checkbox name=s value=write>
	 <input type=checkbox name=terms required><button type=button>Help</button><button formaction=/b>Go</button></form>`: {
		"POST /b s=read&terms=on", "POST /b s=read&terms=on",
	},
	`<a href=/docs>Docs</a><a href="#">Continue</a><a href=/next><b>Continue</b> to sign in</a>`: {
		"GET /next ", "GET /next ",
	},
	`<form method=post action=/key><input type=password name=key><button>Log in</button></form><a href=/sso>Sign in</a>`: {
		"GET /sso ", "POST /key key",
	},
	`<form><input type=password name=key><button>Log in</button></form>`:                            {"login", "login"},
	`<form method=post><input name=user><input type=password name=p><button>Log in</button></form>`: {"login", "login"},
	`<button onclick="go()">Authorize</button>`:                                                     {"nothing", "nothing"},
}

func TestWhatAUserWhoAgreesClicks(t *testing.T) {
	for html, want := range pages {
		page := readPage(html)
		describe := func(a *action) string {
			switch {
			case a != nil:
				return fmt.Sprintf("%s %s %s%s", a.method, a.target, a.fields.Encode(), a.passwordField)
			case page.asksForLogin:
				return "login"
			default:
				return "nothing"
			}
		}
		if got := [2]string{describe(page.choose(false)), describe(page.choose(true))}; got != want {
			t.Errorf("%s: got %q, want %q", html, got, want)
		}
	}
}

func FuzzPage(f *testing.F) {
	for html := range pages {
		f.Add(html)
	}
	f.Fuzz(func(t *testing.T, html string) {
		page := readPage(html)
		if a := page.choose(false); a != nil && a.passwordField != "" {
			t.Errorf("with no password, chose %+v", a)
		}
		if a := page.choose(true); a != nil && a.passwordField != "" && a.method != "POST" {
			t.Errorf("the password would go in a URL: %+v", a)
		}
	})
}
