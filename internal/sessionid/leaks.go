package sessionid

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Leak is something that an id gives away.
type Leak string

// The leaks.
const (
	Time    Leak = "the time"
	Address Leak = "an address"
	User    Leak = "the user"
	Token   Leak = "the token"
)

var (
	uuid7Pattern   = lazily(`(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?7[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}`)
	ipv4Pattern    = lazily(`(\d{1,3}\.){3}\d{1,3}`)
	pointerPattern = lazily(`(?i)(^|[^0-9a-z])(0x[0-9a-f]{8,12}|0*(c0[0-9a-f]{8}|(7f|55|56)[0-9a-f]{10}))($|[^0-9a-z])`)
	userPattern    = lazily(`(?i)[a-z0-9]@[a-z0-9-]+\.[a-z]{2,}|\b(user|uid|user_?(id|name))"?[:=]"?\w+`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// leaks lists what every id reveals. Asking it of all keeps chance out.
func leaks(ids, texts []string, now time.Time, token string) []Leak {
	subject := strings.Trim(string(claims(token)["sub"]), `"`)
	readable := make([]string, len(texts))
	for i, text := range texts {
		readable[i] = readablePart(text, now)
	}
	views := [][]string{readable}
	if len(ids) > 1 && slices.Equal(ids, readable) {
		views = append(views, binaryViews(ids)...)
	}
	inSomeView := func(holds func(string) bool) bool {
		return slices.ContainsFunc(views, func(view []string) bool { return every(view, holds) })
	}
	var found []Leak
	// One id alone matches a date by chance too often, unless it is spelled out.
	if inSomeView(func(id string) bool { return spellsTime(id, now) || len(ids) > 1 && beginsWithTime(id, now) }) {
		found = append(found, Time)
	}
	if inSomeView(func(id string) bool { return spellsAddress(id) || len(ids) >= MinSample && holdsRawAddress(id) }) {
		found = append(found, Address)
	}
	if every(readable, func(id string) bool { return namesUser(id, subject) }) {
		found = append(found, User)
	}
	holdsToken := func(id string) bool { return len(token) >= 8 && strings.Contains(id, token) }
	if every(ids, holdsToken) || every(readable, holdsToken) {
		found = append(found, Token)
	}
	return found
}

// readablePart leaves out what sound schemes show by design: a UUIDv7's time and a JWT's standard claims.
func readablePart(id string, now time.Time) string {
	all := claims(id)
	if all == nil {
		// Only ids with the present time's leading digits can be such a UUID.
		lead := fmt.Sprintf("%012x", now.UnixMilli())[:3]
		if !strings.Contains(strings.ToLower(id), lead) {
			return id
		}
		return uuid7Pattern().ReplaceAllStringFunc(id, func(uuid string) string {
			if isNow(strings.ReplaceAll(uuid, "-", "")[:12], now) {
				return "uuid"
			}
			return uuid
		})
	}
	for _, standard := range []string{"iss", "sub", "aud", "exp", "nbf", "iat", "jti", "sid"} {
		delete(all, standard)
	}
	rest, _ := json.Marshal(all)
	return string(rest)
}

// claims returns nil unless text is a JWT.
func claims(text string) map[string]json.RawMessage {
	parts := strings.Split(text, ".")
	if len(parts) != 3 {
		return nil
	}
	var all map[string]json.RawMessage
	payload, _ := fromBase64(parts[1])
	_ = json.Unmarshal(payload, &all)
	return all
}

func spellsTime(id string, now time.Time) bool {
	for _, day := range []int{-1, 0, 1} {
		date := now.UTC().AddDate(0, 0, day)
		if strings.Contains(id, date.Format(time.DateOnly)) || strings.Contains(id, date.Format("20060102")) {
			return true
		}
	}
	numbers := strings.FieldsFunc(id, func(r rune) bool { return r < '0' || r > '9' })
	beginsWithSeconds := func(number string) bool { return len(number) >= 10 && isNow(number[:10], now) }
	return isTimeUUID(id, now) || slices.ContainsFunc(numbers, beginsWithSeconds)
}

// beginsWithTime looks at the start of each field, where ObjectIds and Date.now().toString(36) have it.
func beginsWithTime(id string, now time.Time) bool {
	return slices.ContainsFunc(strings.FieldsFunc(id, isSeparator), func(field string) bool {
		return isNow(field, now) || slices.ContainsFunc([]int{8, 11, 12, 16}, func(n int) bool {
			return len(field) > n && isNow(field[:n], now)
		})
	})
}

func namesUser(id, subject string) bool {
	isSubject := len(subject) >= 4 && strings.Contains(id, subject)
	return isSubject || strings.ContainsAny(id, "@:=") && userPattern().MatchString(id)
}

func spellsAddress(id string) bool {
	if !strings.Contains(id, ".") {
		return strings.Contains(id, "::1")
	}
	_, err := netip.ParseAddr(ipv4Pattern().FindString(id))
	return err == nil || strings.Contains(id, "::1")
}

// holdsRawAddress finds a memory address, or 127.0.0.1 as four bytes.
func holdsRawAddress(id string) bool {
	return strings.Contains(strings.ToLower(id), "7f000001") || pointerPattern().MatchString(id)
}
