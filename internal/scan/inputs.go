package scan

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
)

const maxCASize = 4 << 20

func readCertificates(in io.Reader) ([]byte, error) {
	pem, err := capture.ReadText(in, maxCASize)
	if err == nil && !x509.NewCertPool().AppendCertsFromPEM(pem) {
		err = errors.New("holds no PEM certificate")
	}
	return pem, err
}

func policyOf(o options.Options) (audit.Policy, error) {
	j := o.Judgement
	policy := audit.Policy{
		FailOn: j.FailOn, MinScore: j.MinScore, AllowIncomplete: j.AllowIncomplete, Ignores: j.Ignores, Today: time.Now(),
	}
	if j.Baseline == "" {
		return policy, nil
	}
	var err error
	if policy.Baseline, err = readFile(o, j.Baseline, audit.ReadReport); err != nil {
		return policy, fmt.Errorf("baseline: %w", err)
	}
	return policy, nil
}

func readFile[T any](o options.Options, name string, parse func(io.Reader) (T, error)) (T, error) {
	file, err := os.Open(o.Path(name))
	if err != nil {
		var none T
		return none, err
	}
	defer file.Close()
	parsed, err := parse(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return parsed, err
}
