package sessionid

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var now = time.Date(2027, 1, 2, 9, 30, 0, 0, time.UTC)

const (
	token = "tok_5c0e9a7d41b3f682"
	// sampleSize is the fewest ids that a scan takes from a server with room for them.
	sampleSize = 7
)

// A source makes the nth id of a sample.
type source struct {
	*rand.Rand
	n int
}

func (s source) bytes(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(s.Uint32())
	}
	return data
}

func (s source) text(alphabet string, n int) string {
	data := make([]byte, n)
	for i := range data {
		data[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(data)
}

func (s source) time() time.Time {
	return now.Add(time.Duration(s.n)*3*time.Millisecond + time.Duration(s.IntN(1e6)))
}

func (s source) uuid(version byte, prefix ...byte) string {
	b := s.bytes(16)
	copy(b, prefix)
	b[6], b[8] = b[6]&0x0f|version<<4, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (s source) milliseconds() []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(s.time().UnixMilli()))[2:]
}

func (s source) ulid() string {
	digits := fmt.Sprintf("%026s", new(big.Int).SetBytes(append(s.milliseconds(), s.bytes(10)...)).Text(32))
	return strings.Map(func(r rune) rune {
		n, _ := strconv.ParseInt(string(r), 32, 8)
		return rune("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[n])
	}, digits)
}

func (s source) jwt(extra string) string {
	claims := fmt.Sprintf(`{"iss":"https://10.0.0.7","sub":"someone@mail.example","iat":%d,"exp":%d,"jti":"%d"%s}`,
		now.Unix(), now.Unix()+3600, s.n, extra)
	return inBase64(`{"alg":"HS256"}`) + "." + inBase64(claims) + "." + inBase64(string(s.bytes(32)))
}

func inBase64(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

var sound = map[string]struct {
	make  func(source) string
	shape string
}{
	"UUIDv4":           {func(s source) string { return s.uuid(4) }, `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`},
	"UUIDv4 as hex":    {func(s source) string { return strings.ReplaceAll(s.uuid(4), "-", "") }, `^[0-9a-f]{12}4[0-9a-f]{19}$`},
	"UUIDv4 in Base64": {func(s source) string { return inBase64(s.uuid(4)) }, `^[\w-]{48}$`},
	"UUIDv7":           {func(s source) string { return s.uuid(7, s.milliseconds()...) }, `^[0-9a-f-]{14}7[0-9a-f-]{21}$`},
	"UUIDv7 as hex":    {func(s source) string { return strings.ReplaceAll(s.uuid(7, s.milliseconds()...), "-", "") }, `^[0-9a-f]{32}$`},
	"ULID":             {source.ulid, `^[0-9A-HJKMNP-TV-Z]{26}$`},
	"base32":           {func(s source) string { return base32.StdEncoding.EncodeToString(s.bytes(20))[:26] }, `^[A-Z2-7]{26}$`},
	"hex":              {func(s source) string { return hex.EncodeToString(s.bytes(16)) }, `^[0-9a-f]{32}$`},
	"hex of 64 bits":   {func(s source) string { return hex.EncodeToString(s.bytes(8)) }, `^[0-9a-f]{16}$`},
	"Base64":           {func(s source) string { return base64.StdEncoding.EncodeToString(s.bytes(16)) }, `^[A-Za-z0-9+/]{22}==$`},
	"nanoid":           {func(s source) string { return s.text(digits+lower+upper+"_-", 21) }, `^[\w-]{21}$`},
	"prefixed":         {func(s source) string { return "mcp-session-" + s.uuid(4) }, `^mcp-session-[0-9a-f-]{36}$`},
	"prefixed base62":  {func(s source) string { return "user_sess_" + s.text(digits+lower+upper, 22) }, `^user_sess_[0-9A-Za-z]{22}$`},
	"counter and salt": {func(s source) string { return fmt.Sprintf("%d.%x", s.n, s.bytes(16)) }, `^\d+\.[0-9a-f]{32}$`},
	"JWT":              {func(s source) string { return s.jwt("") }, `^[\w-]+\.[\w-]+\.[\w-]{43}$`},
}

func sample(random *rand.Rand, first int, next func(source) string) []string {
	var ids []string
	for n := range sampleSize {
		ids = append(ids, next(source{random, first + n}))
	}
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

func TestSoundSchemesRaiseNoAlarm(t *testing.T) {
	for name, scheme := range sound {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			for range 10000 {
				ids := sample(random, 1, scheme.make)
				m := Measure(ids, now, token)
				if m.Pattern != "" || m.Bits < 64 || m.Reveals != nil || m.Invisible || m.Distinct != m.Count {
					t.Fatalf("%+v for %q", m, ids)
				}
			}
		})
	}
}

func TestForgedIDsKeepTheShape(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, scheme := range sound {
		shape := regexp.MustCompile(scheme.shape)
		for i := range 500 {
			ids := sample(random, 1, scheme.make)[:1+i%2]
			one, two := Forge(ids, 1), Forge(ids, 2)
			if one == two || slices.Contains(ids, one) || !shape.MatchString(one) || !shape.MatchString(two) {
				t.Fatalf("%s: forged %q and %q from %q", name, one, two, ids)
			}
		}
	}
}

func TestForgedCountersAreFarFromLiveOnes(t *testing.T) {
	if got := Forge([]string{"session-41", "session-42"}, 1); got != "session-555555541" {
		t.Error(got)
	}
}

func TestWeakSchemesAreCaught(t *testing.T) {
	predictable := func(m Measurement) bool { return m.Pattern != "" }
	short := func(m Measurement) bool { return m.Pattern == "" && m.Bits < 64 }
	reveals := func(leak Leak) func(Measurement) bool {
		return func(m Measurement) bool { return slices.Contains(m.Reveals, leak) }
	}
	clock := func(m Measurement) bool { return predictable(m) && reveals(Time)(m) }
	printed := func(format string, value func(source) int64) func(source) string {
		return func(s source) string { return fmt.Sprintf(format, value(s)) }
	}
	count := func(s source) int64 { return int64(s.n) }
	schemes := map[string]struct {
		make   func(source) string
		caught func(Measurement) bool
	}{
		"counter":          {printed("%d", count), predictable},
		"prefixed counter": {printed("session-%08d", count), predictable},
		"hex counter":      {printed("%032x", count), predictable},
		"UUID counter":     {printed("00000000-0000-4000-8000-%012x", count), predictable},
		"long stride":      {printed("%d", func(s source) int64 { return int64(s.n) * 7919 }), predictable},
		"milliseconds":     {printed("%d", func(s source) int64 { return s.time().UnixMilli() }), clock},
		"nanoseconds":      {printed("s%d", func(s source) int64 { return s.time().UnixNano() }), clock},
		"hex nanoseconds":  {printed("%x", func(s source) int64 { return s.time().UnixNano() }), clock},
		"base36 clock":     {func(s source) string { return strconv.FormatInt(s.time().UnixMilli(), 36) }, clock},
		"clock and count":  {func(s source) string { return fmt.Sprintf("%d_%d", s.time().UnixMicro(), s.n) }, clock},
		"UUIDv1": {func(s source) string {
			ticks := s.time().UnixNano()/100 + 122192928000000000
			return fmt.Sprintf("%08x-%04x-1%03x-9a3c-0242ac110002", ticks&0xffffffff, ticks>>32&0xffff, ticks>>48)
		}, clock},
		"32 bits":     {func(s source) string { return "session-" + hex.EncodeToString(s.bytes(4)) }, short},
		"56 bits":     {func(s source) string { return hex.EncodeToString(s.bytes(7)) }, short},
		"Math.random": {func(s source) string { return strconv.FormatInt(s.Int64N(1<<53), 36) }, short},
		"salted clock": {
			func(s source) string { return fmt.Sprintf("%d-%s", s.time().UnixMilli(), s.text(digits+lower, 9)) },
			func(m Measurement) bool { return short(m) && reveals(Time)(m) },
		},
		"stamped hex": {func(s source) string { return fmt.Sprintf("%d-%x", s.time().Unix(), s.bytes(16)) }, reveals(Time)},
		"date":        {func(s source) string { return now.Format(time.RFC3339) + s.uuid(4) }, reveals(Time)},
		"pointer": {
			printed("0xc000%06x", func(s source) int64 { return s.Int64N(1<<20) * 16 }),
			func(m Measurement) bool { return m.Bits < 64 && reveals(Address)(m) },
		},
		"client address":   {func(s source) string { return "127.0.0.1:" + s.uuid(4) }, reveals(Address)},
		"e-mail address":   {func(s source) string { return "someone@mail.example|" + s.uuid(4) }, reveals(User)},
		"token":            {func(s source) string { return token + "." + s.uuid(4) }, reveals(Token)},
		"JWT with address": {func(s source) string { return s.jwt(`,"ip":"10.1.2.3"`) }, reveals(Address)},
	}
	encodings := map[string]func(string) string{
		"plain":  func(id string) string { return id },
		"hex":    func(id string) string { return hex.EncodeToString([]byte(id)) },
		"Base64": func(id string) string { return base64.StdEncoding.EncodeToString([]byte(id)) },
	}
	for name, scheme := range schemes {
		for encoding, encode := range encodings {
			random := rand.New(rand.NewPCG(5, 6))
			for range 100 {
				ids := sample(random, 1+random.IntN(20000), func(s source) string { return encode(scheme.make(s)) })
				if m := Measure(ids, now, token); !scheme.caught(m) {
					t.Errorf("%s, %s: %+v for %q", name, encoding, m, ids)
					break
				}
			}
		}
	}
}

func TestBinaryCountersAndClocksAreCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, order := range []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian} {
		for _, encode := range []func([]byte) string{hex.EncodeToString, base64.RawURLEncoding.EncodeToString} {
			for want, value := range map[Pattern]func(source) int64{
				Counter: func(s source) int64 { return int64(s.n) },
				Clock:   func(s source) int64 { return s.time().UnixNano() },
			} {
				ids := sample(random, 1020, func(s source) string { return encode(order.AppendUint64(nil, uint64(value(s)))) })
				if m := Measure(ids, now, ""); m.Pattern != want {
					t.Errorf("%+v for %q, want %s", m, ids, want)
				}
			}
		}
	}
}

func FuzzAnyIDs(f *testing.F) {
	f.Add("a", "-", "é-1", "a.b.c")
	f.Add("--", "==", "0", "----1-----------------------------1-")
	f.Fuzz(func(t *testing.T, a, b, c, d string) {
		ids := []string{a, b, c, d}
		if slices.Contains(ids, "") {
			return
		}
		if m := Measure(ids, now, token); m.Count != 4 || m.Bits < 0 {
			t.Errorf("%+v", m)
		}
		if forged := Forge(ids, 1); slices.Contains(ids, forged) {
			t.Errorf("forged %q, which was issued", forged)
		}
	})
}
