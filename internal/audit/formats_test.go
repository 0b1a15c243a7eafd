package audit

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// The files in testdata/format1 are never recorded again: users keep such files, and every release must open them.
func TestFormat1OpensWhole(t *testing.T) {
	savedCapture, err := os.ReadFile("testdata/format1/capture.json")
	if err != nil {
		t.Fatal(err)
	}
	savedReport, err := os.ReadFile("testdata/format1/report.json")
	if err != nil {
		t.Fatal(err)
	}
	c, err := capture.Read(bytes.NewReader(savedCapture))
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := ReadReport(bytes.NewReader(savedReport))
	if err != nil {
		t.Fatal(err)
	}
	wantNothingLost(t, savedCapture, c)
	wantNothingLost(t, savedReport, baseline)
	r := Judge(c, Policy{FailOn: rules.High, Baseline: baseline})
	if !r.Passed || r.Grade == nil || !strings.HasPrefix(ids(r.Findings), "RBND01 RBND03 RBND04 RBND02") {
		t.Errorf("passed %v with %s; incomplete: %q", r.Passed, ids(r.Findings), r.Incomplete)
	}
}

func wantNothingLost[T *capture.Capture | *Report](t *testing.T, saved []byte, opened T) {
	t.Helper()
	again, err := json.Marshal(opened)
	if err != nil {
		t.Fatal(err)
	}
	var before, after map[string]any
	if json.Unmarshal(saved, &before) != nil || json.Unmarshal(again, &after) != nil {
		t.Fatal("not JSON")
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("(-saved +opened):\n%s", diff)
	}
}
