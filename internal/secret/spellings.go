package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A table holds every way in which the secrets of a list may be spelled.
type table struct {
	// spellings is longest first, so that a secret that contains another goes whole.
	spellings []spelling
	long      *strings.Replacer
	short     []spelling
	longest   int
}

type spelling struct {
	text string
	mask Mask
}

func newTable(l List) *table {
	var all []spelling
	for secret, mask := range splitAtTokens(l) {
		for _, text := range spellingsOf(secret) {
			all = append(all, spelling{text, mask})
		}
	}
	if all == nil {
		return &table{}
	}
	slices.SortFunc(all, func(a, b spelling) int {
		if a.text == b.text {
			return a.mask.rank() - b.mask.rank()
		}
		return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text))
	})
	t := &table{spellings: slices.Compact(all), longest: len(all[0].text)}
	var pairs []string
	for _, s := range t.spellings {
		if len(s.text) < shortSecret {
			t.short = append(t.short, s)
		} else {
			pairs = append(pairs, s.text, string(s.mask))
		}
	}
	// A mask replaces itself, so that text may be redacted twice.
	for _, mask := range masks {
		pairs = append(pairs, string(mask), string(mask))
	}
	t.long = strings.NewReplacer(pairs...)
	return t
}

// splitAtTokens keeps a setting that holds the token from hiding, along with the token, that it was there.
func splitAtTokens(l List) List {
	split := maps.Clone(l)
	for token, mask := range l {
		if mask != Token || len(token) < shortSecret {
			continue
		}
		for value, mask := range l {
			if mask != Setting && mask != Possible || !strings.Contains(value, token) {
				continue
			}
			delete(split, value)
			for part := range strings.SplitSeq(value, token) {
				if len(part) >= shortSecret {
					split.Add(part, mask)
				}
			}
		}
	}
	return split
}

func spellingsOf(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted, _ := json.Marshal(secret)
	inJSON := string(quoted[1 : len(quoted)-1])
	escaped := strings.ReplaceAll(strings.ReplaceAll(secret, `\`, `\\`), `"`, `\"`)
	all := []string{
		secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), escaped,
		url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
	}
	if len(secret) < shortSecret {
		return all
	}
	inHex := hex.EncodeToString([]byte(secret))
	all = append(all, inHex, strings.ToUpper(inHex), strings.ToUpper(secret), strings.ToLower(secret))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside a longer text, Base64 spells the secret in one of three ways, by its offset.
		for offset, skip := range []int{0, 2, 3} {
			padded := append(make([]byte, offset), secret...)
			core := encoding.EncodeToString(padded)[skip : len(padded)*8/6]
			all = append(all, core, url.QueryEscape(core))
		}
	}
	return all
}
