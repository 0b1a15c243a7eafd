package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// accept applies the ignores and the baseline. A folded finding goes with its cause.
func (r *Report) accept(policy Policy) {
	reasons := map[rules.ID]string{}
	for _, ignore := range policy.Ignores {
		switch {
		case ignore.Expired(policy.Today):
			r.Notes = append(r.Notes, fmt.Sprintf("The ignore for %s ended on %s, and no longer applies.", ignore.Rule, ignore.Until.Format(time.DateOnly)))
		case r.Rules[ignore.Rule].Status == rules.Fail:
			reasons[ignore.Rule] = ignore.Reason
		case r.Rules[ignore.Rule].Status != rules.Inconclusive:
			r.Notes = append(r.Notes, fmt.Sprintf("The ignore for %s matches nothing, and can be removed.", ignore.Rule))
		}
	}
	kept := []Finding{}
	baselined := map[rules.ID]bool{}
	for _, f := range r.Findings {
		reason, ignored := reasons[f.Rule]
		if !ignored {
			reason, ignored = reasons[f.FoldedInto]
		}
		if ignored {
			f.IgnoredFor = reason
			r.Ignored = append(r.Ignored, f)
			continue
		}
		f.Baselined = baselined[f.FoldedInto] || policy.Baseline != nil && policy.Baseline.Has(f)
		baselined[f.Rule] = f.Baselined
		kept = append(kept, f)
	}
	r.Findings = kept
}

// Expired reports whether the ignore's last day is over.
func (i Ignore) Expired(now time.Time) bool {
	return !i.Until.IsZero() && !now.Before(i.Until.AddDate(0, 0, 1))
}

// Has reports whether the report has the finding's rule on every route and era where the finding holds.
func (r *Report) Has(f Finding) bool {
	return slices.ContainsFunc(r.Findings, func(known Finding) bool {
		return known.Rule == f.Rule && !slices.ContainsFunc(f.Places, func(p capture.Place) bool {
			return !slices.ContainsFunc(known.Places, func(q capture.Place) bool { return p.Route == q.Route && p.Era == q.Era })
		})
	})
}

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
	case r.Format > Format:
		return nil, fmt.Errorf("report format %d is newer than this rampart reads (%d); upgrade rampart", r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("not a whole JSON report: %w", err)
	case r.Format < 1 || r.Findings == nil || r.Rules == nil:
		return nil, errors.New("not a report: a baseline is the file that report-file wrote, not a capture or SARIF")
	}
	return &r, nil
}
