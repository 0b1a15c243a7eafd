package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rampart/rampart/internal/capture"
)

// MaxReportSize is the largest report that [ReadReport] accepts.
const MaxReportSize = 8 << 20

// ReadReport parses a JSON report, to be used as a baseline.
func ReadReport(in io.Reader) (*Report, error) {
	data, err := capture.ReadText(in, MaxReportSize)
	if err != nil {
		return nil, err
	}
	var r Report
	err = json.Unmarshal(data, &r)
	switch {
	case r.Format > Format && r.Rules != nil:
		return nil, fmt.Errorf("report format %d is newer than this rampart reads (%d); upgrade rampart", r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("not a whole JSON report: %w", err)
	case r.Format < 1 || r.Findings == nil || r.Rules == nil:
		return nil, errors.New("not a report: a baseline is the file that report-file wrote, not a capture or SARIF")
	}
	return &r, nil
}
