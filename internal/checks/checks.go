// Package checks lists the rules.
package checks

import "github.com/rampart/rampart/internal/rules"

// Catalog returns every rule, in the order of the docs.
func Catalog() []rules.Rule { return rules.Catalog() }

// Lookup finds a rule by its id, in any letter case.
func Lookup(id string) (rules.Rule, bool) { return rules.Lookup(id) }
