// Package secret finds the secrets among what a user gives rampart, and takes them out of text.
package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// A Mask stands in an output for a secret of one kind.
type Mask string

// The masks.
const (
	Token        Mask = "<token>"
	SecondToken  Mask = "<second-token>"
	AlteredToken Mask = "<altered-token>"
	Header       Mask = "<header>"
	Password     Mask = "<password>"
	Query        Mask = "<query>"
	SessionID    Mask = "<session-id>"
	PathKey      Mask = "<key>"
	// Setting is a value of the server's environment or command that is surely a secret, and cannot occur by chance.
	Setting Mask = "<secret>"
	// Possible is a value that may be a secret. It is hidden, but to find it somewhere proves nothing.
	Possible Mask = "<hidden>"
)

// masks is in order of precedence, for a value that is a secret of two kinds.
var masks = []Mask{Token, SecondToken, AlteredToken, Password, Header, Query, SessionID, PathKey, Setting, Possible}

func (m Mask) rank() int { return slices.Index(masks, m) }

// A List maps each secret to what replaces it.
type List map[string]Mask

// Add lists one secret. The empty string is none.
func (l List) Add(value string, mask Mask) {
	known, listed := l[value]
	if value != "" && (!listed || mask.rank() < known.rank()) {
		l[value] = mask
	}
}

// Merge adds the secrets of another list.
func (l List) Merge(other List) {
	for value, mask := range other {
		l.Add(value, mask)
	}
}

// AddCredential lists a token, a header's value or a query, and those of its parts
// that a server may echo by themselves, such as the value of one cookie.
func (l List) AddCredential(whole string, mask Mask) {
	l.Add(whole, mask)
	l.Add(basicPassword(whole), Password)
	for _, part := range strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(" ;&", r) }) {
		_, value, _ := strings.Cut(part, "=")
		decoded, _ := url.QueryUnescape(value)
		for _, piece := range []string{part, value, decoded} {
			isQueryValue := mask == Query && piece != part && strings.Trim(piece, "=") != ""
			if len(piece) >= shortSecret || isQueryValue {
				l.Add(piece, mask)
			}
		}
	}
}

// basicPassword is empty unless the credential is one for HTTP Basic. A name with no password is itself the secret.
func basicPassword(credential string) string {
	encoded, isBasic := strings.CutPrefix(credential, "Basic ")
	login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !isBasic || err != nil {
		return ""
	}
	user, password, _ := strings.Cut(string(login), ":")
	return cmp.Or(password, user)
}
