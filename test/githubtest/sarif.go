package githubtest

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

//go:embed testdata/sarif-schema-2.1.0.json
var schemaText []byte

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("sarif.json")
})

// CheckSARIF holds a log to the OASIS schema and to what code scanning documents beyond it.
func CheckSARIF(data []byte) error {
	validator, err := schema()
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if err := validator.Validate(document); err != nil {
		return err
	}
	log, err := gosarif.FromBytes(data)
	if err != nil {
		return err
	}
	if log.Schema == "" || len(log.Runs) != 1 || log.Runs[0].Results == nil {
		return errors.New("want $schema and one run with results")
	}
	var problems []error
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		problems = append(problems, checkRule(rule))
	}
	for _, result := range log.Runs[0].Results {
		problems = append(problems, checkResult(result))
	}
	return errors.Join(problems...)
}

func checkRule(rule *gosarif.ReportingDescriptor) error {
	unfit := func(m *gosarif.MultiformatMessageString) bool {
		return m == nil || *m.Text == "" || utf8.RuneCountInString(*m.Text) > 1024
	}
	if unfit(rule.ShortDescription) || unfit(rule.FullDescription) || rule.Help == nil {
		return fmt.Errorf("rule %s: want help, and descriptions of 1 to 1,024 characters", rule.ID)
	}
	severity, _ := rule.Properties["security-severity"].(string)
	if _, err := strconv.ParseFloat(severity, 64); err != nil {
		return fmt.Errorf("rule %s: security-severity: %w", rule.ID, err)
	}
	return nil
}

func checkResult(result *gosarif.Result) error {
	located := len(result.Locations) > 0 && result.Locations[0].PhysicalLocation != nil
	if !located || result.PartialFingerprints["primaryLocationLineHash"] == nil {
		return errors.New("a result has no location or no fingerprint")
	}
	uri := *result.Locations[0].PhysicalLocation.ArtifactLocation.URI
	if u, err := url.Parse(uri); err != nil || uri == "" || u.Scheme != "" || strings.HasPrefix(uri, "/") {
		return fmt.Errorf("%q is not a path in the repository", uri)
	}
	return nil
}
