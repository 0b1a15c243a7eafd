package sdk

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// An advisory is a published defect of one package's HTTP transport, from one version up to another.
type advisory struct {
	id, pkg, from, fixed string
	defect               string
	// closes holds the topics that the upgrade alone puts right.
	closes []Topic
}

// An Advisory is a published defect of the version in use.
type Advisory struct {
	ID, Package, Version, FixedIn string
	// Source says how the version is known: "as installed", or for example "according to uv.lock".
	Source string
}

// Advisories lists those that apply. With none, known says whether every version was there to check.
func Advisories(source capture.Source) (hits []Advisory, known bool) {
	known = len(source.Transports) > 0
	for _, t := range source.Transports {
		s := factsOf(t)
		base := s.sdk.Base(s.version())
		known = known && s.version() != "" && (base == "" || s.locked(base).Version != "")
		for _, a := range s.advisories() {
			used := s.locked(a.pkg)
			hit := Advisory{a.id, a.pkg, used.Version, a.fixed, versionSource(used)}
			if !slices.Contains(hits, hit) {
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

func versionSource(p capture.Package) string {
	switch {
	case p.Installed:
		return "as installed"
	case p.Location.Path != "":
		return "according to " + path.Base(p.Location.Path)
	}
	return ""
}

// cause finds an advisory that accounts for the finding.
func (s facts) cause() (advisory, bool) {
	_, ownParser := s.inRole(capture.ParsesBodies)
	return first(s.advisories(), func(a advisory) bool {
		// The SDK's limit comes too late for a body that the server, or a framework on top of the SDK, has read.
		readElsewhere := s.Topic == BodySize && (ownParser || a.pkg != s.sdk.Package)
		return s.about(a.closes...) && !readElsewhere
	})
}

// adviseUpgrades names each package that has an advisory once.
func (s facts) adviseUpgrades() Advice {
	var advice Advice
	var upgrades []string
	for _, a := range s.advisories() {
		advice.Location = cmp.Or(advice.Location, s.locked(a.pkg).Location)
		upgrades = append(upgrades, s.upgrade(a.pkg))
	}
	advice.Location, advice.Fix = cmp.Or(advice.Location, s.Location), strings.Join(slices.Compact(upgrades), " ")
	return advice
}

// upgradeTarget is the one version that a report advises for a package: enough for every advisory and every snippet.
func (s facts) upgradeTarget(pkg string) string {
	needed := []string{s.locked(pkg).Version}
	for _, a := range s.advisories() {
		if a.pkg == pkg {
			needed = append(needed, a.fixed)
		}
	}
	for _, r := range s.sdk.remedies {
		if pkg == s.sdk.Package {
			needed = append(needed, r.since)
		}
	}
	return slices.MaxFunc(needed, compare)
}

func (s facts) upgrade(pkg string) string {
	advice := fmt.Sprintf("Upgrade `%s` to %s or later.", pkg, s.upgradeTarget(pkg))
	if pkg == typeScript1Package && s.sdk.Package == pkg && s.before("1.26.0") {
		advice += " From 1.26.0, each transport needs an `McpServer` of its own."
	}
	return advice
}
