package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rampart/rampart/internal/inert"
)

// MaxSize is the largest capture that [Read] accepts. Real ones are a few hundred kilobytes.
const MaxSize = 32 << 20

// Encode returns the capture as it is saved.
func (c *Capture) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(c)
	return out.Bytes(), err
}

// Read parses a saved capture.
func Read(r io.Reader) (*Capture, error) {
	data, err := ReadText(r, MaxSize)
	if err != nil {
		return nil, err
	}
	var c Capture
	err = json.Unmarshal(data, &c)
	if c.Format == 1 && err == nil {
		err = migrateFormat1(data, &c)
	}
	var syntax *json.SyntaxError
	switch {
	case c.Format > Format:
		return nil, fmt.Errorf("capture format %d is newer than this rampart reads (%d); upgrade rampart", c.Format, Format)
	case errors.As(err, &syntax) && syntax.Offset >= int64(len(data)):
		return nil, fmt.Errorf("the capture is cut short after %d bytes; save it again with capture-file", len(data))
	case err != nil:
		return nil, fmt.Errorf("not a capture: %w", err)
	case c.Format < 1 || c.Server.Kind == "" || c.Taken.IsZero():
		return nil, errors.New("not a capture: audit reads the file that capture-file wrote, not a report or SARIF")
	case slices.Contains(c.All(), nil):
		return nil, errors.New("not a capture: one of its endpoints is null")
	case c.Deployment != Local && c.Deployment != Remote && c.Deployment != Public:
		return nil, fmt.Errorf("the capture's deployment is %q, not local, remote or public", inert.Clip(string(c.Deployment), 40))
	}
	return &c, nil
}

// ReadText reads a file of at most limit bytes as UTF-8, also if an editor or PowerShell gave it a byte-order mark.
func ReadText(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
