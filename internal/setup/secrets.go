package setup

import (
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

const expression = "${{"

func isReference(value string) bool { return strings.Contains(value, expression) }

// withSecretReferences replaces each value that holds a secret by a secret of the repository, and returns their names.
func withSecretReferences(
	settings []capture.Setting, secrets secret.Redactor,
) (safe []capture.Setting, names []string, err error) {
	uses := map[string]int{}
	for _, s := range settings {
		if isReference(s.Value) {
			const refusal = "%s: holds %s, which GitHub would evaluate, so nothing was written"
			return nil, nil, fmt.Errorf(refusal, s.Option, inert.Quote(expression))
		}
		if holdsSecret(s, secrets) {
			kept, name := "", secretName("RAMPART_"+s.Option)
			if s.Option == "env" || s.Option == "build-args" {
				variable, _, _ := strings.Cut(s.Value, "=")
				kept, name = variable+"=", secretName(variable)
			}
			uses[name]++
			if uses[name] > 1 {
				name = fmt.Sprintf("%s_%d", name, uses[name])
			}
			s.Value = kept + expression + " secrets." + name + " }}"
			names = append(names, name)
		}
		safe = append(safe, s)
	}
	return safe, names, nil
}

func holdsSecret(s capture.Setting, secrets secret.Redactor) bool {
	isMasked := strutil.HasAny(s.Value, string(secret.Setting), string(secret.Possible))
	return isMasked || s.Option == "headers" || secrets.Text(s.Value) != s.Value
}

// secretName follows GitHub's rules: letters, digits and underscores, and no GITHUB_ in front.
func secretName(variable string) string {
	name := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(variable))
	if strings.HasPrefix(name, "GITHUB_") {
		return "RAMPART_" + name
	}
	return name
}
