package sessionid

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// decoded undoes hex and Base64, twice at most, where every id turns out to be text.
func decoded(ids []string) []string {
	for range 2 {
		for _, decode := range []func(string) ([]byte, error){hex.DecodeString, fromBase64} {
			texts, ok := decodeAll(ids, decode)
			if ok && isText(strings.Join(texts, "")) {
				ids = texts
				break
			}
		}
	}
	return ids
}

func decodeAll(ids []string, decode func(string) ([]byte, error)) ([]string, bool) {
	all := make([]string, len(ids))
	for i, id := range ids {
		data, err := decode(id)
		if err != nil || len(data) == 0 {
			return nil, false
		}
		all[i] = string(data)
	}
	return all, true
}

func fromBase64(text string) ([]byte, error) {
	encoding := base64.RawURLEncoding
	if strings.ContainsAny(text, "+/") {
		encoding = base64.RawStdEncoding
	}
	return encoding.DecodeString(strings.TrimRight(text, "="))
}

func isText(data string) bool {
	return !strings.ContainsFunc(data, func(r rune) bool { return r < ' ' || r > '~' })
}

// binaryViews returns the ids' bytes in hex, in both byte orders, for each encoding that fits them.
func binaryViews(ids []string) [][]string {
	var views [][]string
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, fromBase64} {
		raw, ok := decodeAll(ids, decode)
		if !ok {
			continue
		}
		forward, backward := make([]string, len(raw)), make([]string, len(raw))
		for i, text := range raw {
			data := []byte(text)
			forward[i] = hex.EncodeToString(data)
			slices.Reverse(data)
			backward[i] = hex.EncodeToString(data)
		}
		views = append(views, forward, backward)
	}
	return views
}
