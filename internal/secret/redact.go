package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/inert"
)

// shortSecret is the length below which a secret is replaced only as a whole word,
// since "1" or "dev" occurs inside much that is not the secret.
const shortSecret = 8

// A Redactor replaces secrets in text, also where they were encoded. Its copies share one list,
// which may grow at any time and from any goroutine. The zero value replaces nothing, and cannot grow.
type Redactor struct{ shared *shared }

type shared struct {
	mu   sync.Mutex
	list List
	// table is nil until the list, as it is now, is first used.
	table *table
}

// Redactor returns a redactor that starts with a copy of the list.
func (l List) Redactor() Redactor {
	r := Redactor{&shared{list: List{}}}
	r.Add(l)
	return r
}

// Add lists more secrets.
func (r Redactor) Add(more List) {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	r.shared.list.Merge(more)
	r.shared.table = nil
}

// List returns a copy of the secrets that are listed now.
func (r Redactor) List() List {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	return maps.Clone(r.shared.list)
}

func (r Redactor) current() *table {
	if r.shared == nil {
		return &table{}
	}
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	if r.shared.table == nil {
		r.shared.table = newTable(r.shared.list)
	}
	return r.shared.table
}

// Text returns text with every secret replaced.
func (r Redactor) Text(text string) string {
	text = r.Long(text)
	for _, s := range r.current().short {
		text = replaceWord(text, s.text, string(s.mask))
	}
	return text
}

// Finds reports whether text, not yet redacted, holds a secret of one kind. Text that only looks like the mask is none.
func (r Redactor) Finds(text string, mask Mask) bool {
	return slices.ContainsFunc(r.current().spellings, func(s spelling) bool {
		if s.mask != mask || !strings.Contains(text, s.text) {
			return false
		}
		return len(s.text) >= shortSecret || replaceWord(text, s.text, "") != text
	})
}

// Long replaces only the secrets that are too long to occur by chance.
func (r Redactor) Long(text string) string {
	long := r.current().long
	if long == nil || len(text) < shortSecret {
		return text
	}
	return long.Replace(text)
}

// Excerpt returns the redacted beginning of text, and no part of a secret that the cut went through.
func (r Redactor) Excerpt(text string, limit int) string {
	longest := r.current().longest
	window := limit + 2*longest
	if len(text) <= window {
		return inert.Clip(r.Text(text), limit)
	}
	text = r.Text(text[:window])
	return inert.Clip(text+" ", min(limit, max(0, len(text)-longest)))
}

// Lines is [Redactor.Text] for each line.
func (r Redactor) Lines(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = r.Text(line)
	}
	return lines
}

func replaceWord(text, word, replacement string) string {
	if !strings.Contains(text, word) {
		return text
	}
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		if strings.HasPrefix(text[i:], word) && !inWord(i-1) && !inWord(i+len(word)) && (i == 0 || text[i-1] != '<') {
			out.WriteString(replacement)
			i += len(word)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}
