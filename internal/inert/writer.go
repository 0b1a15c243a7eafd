package inert

import "bytes"

// longestLine is where a line that never ends is broken, to bound memory.
const longestLine = 8 << 10

// A LineWriter passes on what is written to it as inert lines.
type LineWriter struct {
	emit    func(line string)
	partial []byte
}

// NewLineWriter returns a writer that calls emit for each line that is not empty.
func NewLineWriter(emit func(line string)) *LineWriter { return &LineWriter{emit: emit} }

func (w *LineWriter) Write(p []byte) (int, error) {
	for _, c := range p {
		if c != '\n' && c != '\r' {
			w.partial = append(w.partial, c)
		}
		if c == '\n' || c == '\r' || len(w.partial) >= longestLine {
			w.flush()
		}
	}
	return len(p), nil
}

// Close passes on a last line that had no end.
func (w *LineWriter) Close() error {
	w.flush()
	return nil
}

func (w *LineWriter) flush() {
	if len(bytes.TrimSpace(w.partial)) > 0 {
		w.emit(Line(string(w.partial)))
	}
	w.partial = w.partial[:0]
}
