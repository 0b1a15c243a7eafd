package setup

import (
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
)

const expression = "${{"

func isReference(value string) bool { return strings.Contains(value, expression) }

// withSecretReferences replaces each value that holds a secret by a secret of the repository, and returns their names.
func withSecretReferences(settings []capture.Setting, secrets secret.Redactor) (safe []capture.Setting, names []string, err error) {
	seen := map[string]int{}
	for _, s := range settings {
		if isReference(s.Value) {
			return nil, nil, fmt.Errorf("%s: holds %s, which GitHub would evaluate, so nothing was written", s.Option, inert.Quote(expression))
		}
		isMasked := strings.Contains(s.Value, string(secret.Setting)) || strings.Contains(s.Value, string(secret.Possible))
		if isMasked || s.Option == "headers" || secrets.Text(s.Value) != s.Value {
			kept, name := "", "RAMPART_"+strings.ToUpper(strings.ReplaceAll(s.Option, "-", "_"))
			if variable, _, _ := strings.Cut(s.Value, "="); s.Option == "env" || s.Option == "build-args" {
				kept, name = variable+"=", secretName(variable)
			}
			if seen[name]++; seen[name] > 1 {
				name = fmt.Sprintf("%s_%d", name, seen[name])
			}
			s.Value, names = fmt.Sprintf("%s%s secrets.%s }}", kept, expression, name), append(names, name)
		}
		safe = append(safe, s)
	}
	return safe, names, nil
}

// secretName follows GitHub's rules: letters, digits and underscores, and no GITHUB_ in front.
func secretName(variable string) string {
	name := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(variable))
	if strings.HasPrefix(name, "GITHUB_") {
		return "RAMPART_" + name
	}
	return name
}
