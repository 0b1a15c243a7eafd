package audit

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// A format1Sample is a capture and its report, as the first release wrote them.
// They are never recorded again: users keep such files, and every release must open them.
type format1Sample struct {
	name                      string
	savedCapture, savedReport []byte
	capture                   *capture.Capture
	report                    *Report
}

func format1Samples(t *testing.T) []format1Sample {
	t.Helper()
	archive, err := zip.OpenReader("testdata/format1/servers.zip")
	must(t, err)
	defer archive.Close()
	names, err := fs.Glob(archive, "*.capture.json")
	if err != nil || len(names) < 30 {
		t.Fatalf("%d samples: %v", len(names), err)
	}
	var samples []format1Sample
	for _, name := range names {
		s := format1Sample{name: strings.TrimSuffix(name, ".capture.json")}
		s.savedCapture, err = fs.ReadFile(archive, name)
		must(t, err)
		s.savedReport, err = fs.ReadFile(archive, s.name+".report.json")
		must(t, err)
		s.capture, err = capture.Read(bytes.NewReader(s.savedCapture))
		must(t, err)
		s.report, err = ReadReport(bytes.NewReader(s.savedReport))
		must(t, err)
		samples = append(samples, s)
	}
	return samples
}

type object = map[string]any

func asObject[T *capture.Capture | *Report | json.RawMessage](t *testing.T, value T) object {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	var o object
	must(t, json.Unmarshal(data, &o))
	return o
}

func TestFormat1(t *testing.T) {
	t.Parallel()
	for _, s := range format1Samples(t) {
		t.Run(s.name, func(t *testing.T) {
			s.wantOpenedWhole(t)
			s.wantJudgedAsItWas(t)
			s.wantToCoverUnchangedFindings(t)
		})
	}
}

func (s format1Sample) wantOpenedWhole(t *testing.T) {
	if diff := cmp.Diff(asObject(t, json.RawMessage(s.savedReport)), asObject(t, s.report)); diff != "" {
		t.Errorf("the report (-saved +opened):\n%s", diff)
	}
	saved, opened := asObject(t, json.RawMessage(s.savedCapture)), inFormat1(asObject(t, s.capture))
	// Only the probes' names differ, as some variants are now probes of their own.
	for _, c := range []object{saved, opened} {
		deleteEverywhere(c, "probe", "holds_token")
	}
	if !reflect.DeepEqual(saved, opened) { // many times faster than cmp
		t.Errorf("the capture (-saved +opened):\n%.2000s", cmp.Diff(saved, opened))
	}
}

func deleteEverywhere(node any, keys ...string) {
	switch node := node.(type) {
	case object:
		for key, value := range node {
			if slices.Contains(keys, key) {
				delete(node, key)
			}
			deleteEverywhere(value, keys...)
		}
	case []any:
		for _, element := range node {
			deleteEverywhere(element, keys...)
		}
	}
}

// inFormat1 undoes the migration.
func inFormat1(c object) object {
	rename := func(o object, from, to string) {
		if value, ok := o[from]; ok {
			o[to] = value
			delete(o, from)
		}
	}
	rename(c, "migrated_from", "format")
	rename(c, "endpoints", "doors")
	rename(c["setup"].(object), "stress", "rough")
	for _, e := range c["doors"].([]any) {
		e := e.(object)
		var all []any
		for _, a := range e["attempts"].([]any) {
			exchanges, _ := a.(object)["exchanges"].([]any)
			for _, x := range exchanges {
				if variant, ok := a.(object)["variant"]; ok {
					x.(object)["variant"] = variant
				}
				all = append(all, x)
			}
		}
		e["exchanges"] = all
		delete(e, "attempts")
		rename(e, "secondary", "side")
	}
	return c
}

func (s format1Sample) wantJudgedAsItWas(t *testing.T) {
	want := strings.Fields(ids(s.report.Findings))
	if s.name == "go-sdk-1.4.0-stateless" { // it keeps nothing under an id
		want = slices.DeleteFunc(want, func(id string) bool { return id == "SESS05" || id == "SESS08" })
	}
	r := Judge(s.capture, Policy{FailOn: rules.Low, Baseline: s.report, Ignores: s.report.Gate.Ignores})
	// SDK01 follows the list of advisories, which grows.
	butSDK01 := cmpopts.IgnoreSliceElements(func(id string) bool { return id == "SDK01" })
	diff := cmp.Diff(want, strings.Fields(ids(r.Findings)), cmpopts.SortSlices(strings.Compare), butSDK01)
	if diff != "" || !r.Passed || r.Grade == nil {
		t.Errorf("passed %v; incomplete: %q; failures: %q\n%s", r.Passed, r.Incomplete, r.Gate.Failures, diff)
	}
	if r.Rules["AUTH13"].Status == rules.Pass && !s.capture.Endpoints[0].Control().Request.Credentialed {
		t.Error("AUTH13 passed, on a probe that did not exist")
	}
}

// The recorded captures are of the same servers, as rampart probes them today.
func (s format1Sample) wantToCoverUnchangedFindings(t *testing.T) {
	if s.name == "with-source" {
		return
	}
	if r := Judge(load(t, s.name), Policy{FailOn: rules.Low, Baseline: s.report}); !r.Passed {
		t.Errorf("as a baseline: %q %q", r.Gate.Failures, r.Incomplete)
	}
}
