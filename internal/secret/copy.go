package secret

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// Copy copies a program's output line by line, redacted and without colour. Of a very long line
// it shows a beginning so much shorter than what it read that no secret is cut in two.
func (r Redactor) Copy(to io.Writer, from io.Reader) {
	const read, shown = 64 << 10, 2 << 10
	lines := bufio.NewReaderSize(from, read)
	for {
		raw, err := lines.ReadSlice('\n')
		if len(raw) > 0 {
			line := r.Text(inert.WithoutColour(strings.TrimRight(string(raw), "\r\n")))
			fmt.Fprintln(to, Scrub(inert.Clip(line, shown)))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil {
			return
		}
	}
}
