package sdk

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// An advisory is a published defect of one package's HTTP transport, from one version up to another.
type advisory struct {
	id, pkg, from, fixed string
	defect               string
	// closes holds the topics that the upgrade alone puts right.
	closes []Topic
}

// An Advisory is a published defect of the locked version.
type Advisory struct{ ID, Package, Version, FixedIn string }

// Advisories lists those that apply. With none, known says whether every version was there to check.
func Advisories(source capture.Source) (hits []Advisory, known bool) {
	known = len(source.Transports) > 0
	for _, t := range source.Transports {
		s := factsOf(t)
		known = known && s.version() != "" && len(t.Packages) == len(s.sdk.Packages)
		for _, a := range s.advisories() {
			if hit := (Advisory{a.id, a.pkg, s.locked(a.pkg).Version, a.fixed}); !slices.Contains(hits, hit) {
				hits = append(hits, hit)
			}
		}
	}
	return hits, known || hits != nil
}

func (s facts) advisories() []advisory {
	return slices.DeleteFunc(slices.Clone(s.sdk.advisories), func(a advisory) bool {
		version := s.locked(a.pkg).Version
		return older(version, a.from) || !older(version, a.fixed)
	})
}
