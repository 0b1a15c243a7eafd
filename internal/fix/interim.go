package fix

import (
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
)

func automatic(f audit.Finding) bool {
	return strings.HasPrefix(string(f.Rule), "RBND") && f.Severity > rules.Info
}
