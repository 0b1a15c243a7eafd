package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"

	"github.com/rampart/rampart/internal/audit"
)

// JSON returns the report as it is saved and printed.
func JSON(r *audit.Report) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return nil, err
	}
	// It may be printed to a terminal or a runner's log, which act on more than JSON escapes.
	var out bytes.Buffer
	for _, c := range plain.String() {
		if c >= unicode.MaxASCII && c <= 0xFFFF && !unicode.IsPrint(c) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	return bytes.ReplaceAll(out.Bytes(), []byte("##["), []byte(`##\u005b`)), nil
}
