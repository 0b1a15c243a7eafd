package probe

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// siblings are the routes beside an endpoint on which a fix gets forgotten.
func siblings(endpoint string) []string {
	folder := path.Dir(strings.TrimSuffix(endpoint, "/") + "x")
	return []string{otherSlash(endpoint), path.Join("/", folder, "mcp"), path.Join("/", folder, "sse"), path.Join("/", folder, "mcp_message")}
}

func otherSlash(route string) string {
	if trimmed, ok := strings.CutSuffix(route, "/"); ok {
		return cmp.Or(trimmed, "/")
	}
	return route + "/"
}

// findFurther looks for doors on the other routes of the main doors' address.
func (l *listener) findFurther(ctx context.Context, main []*door) []*door {
	first := main[0]
	if !first.admitted && !first.last().RequiresAuth() {
		return nil
	}
	base := route{listener: l, Place: first.Place, main: main}
	routes := append(siblings(first.Route), capture.MadeUpRoute)
	var streams, doors []*door
	l.together(
		func() { streams = collect(l.prober, main, func(d *door) []*door { return base.streamBeside(ctx, d) }) },
		func() { doors = l.search(ctx, base, routes) },
	)
	doors = append(streams, doors...)
	catchAll := slices.ContainsFunc(doors, func(d *door) bool { return d.Route == capture.MadeUpRoute && d.admitted })
	if l.plan.Paths == nil && !catchAll && !l.lockedThroughout {
		doors = append(doors, l.search(ctx, base, rarerRoutes)...)
	}
	// Where the main door is shut, more shut doors say nothing new.
	doors = slices.DeleteFunc(doors, func(d *door) bool { return !d.admitted && (!first.admitted || d.Route == capture.MadeUpRoute) })
	markSides(doors, main)
	// One handler and one lock on every path: more of its names would only cost failed logins.
	return slices.DeleteFunc(doors, func(d *door) bool {
		return catchAll && d.side && d.credentialed && (d.Route != capture.MadeUpRoute || d.Era != first.Era)
	})
}

// markSides gives the whole battery to the first open door of each era, and leaves the others their guards' checks.
func markSides(doors, main []*door) {
	main = slices.Clone(main)
	for _, d := range doors {
		d.twin = mainOfEra(main, d.Era)
		if d.side = d.twin != nil || !d.admitted && main != nil; !d.side {
			main = append(main, d)
		}
	}
}

func mainOfEra(doors []*door, era capture.Era) *door {
	if at := slices.IndexFunc(doors, func(d *door) bool { return d.Era == era && d.admitted && !d.side }); at >= 0 {
		return doors[at]
	}
	return nil
}

// findOnOtherAddresses tries each open door again where a guard may hold for loopback only.
func (l *listener) findOnOtherAddresses(ctx context.Context, found []*door, addresses []string) []*door {
	var doors []*door
	for _, address := range addresses {
		for _, known := range found {
			place := known.Place
			place.Address = address
			d := l.newDoor(place, known.query+known.key)
			d.side, d.twin, d.credentialed = true, mainOfEra(found, d.Era), known.credentialed
			// A door that is shut on loopback may only be waiting for a client from outside.
			if known.admitted && known.Route != capture.MadeUpRoute || !known.side {
				doors = append(doors, d)
			}
		}
	}
	each(l.prober, doors, func(d *door) {
		if d.twin != nil && d.twin.single {
			d.borrow(ctx)
		} else {
			d.enter(ctx, d.knock(ctx, d.credentialed))
		}
	})
	return slices.DeleteFunc(doors, func(d *door) bool {
		nothingNew := d.twin == nil || d.last().Reply.Failure == capture.Unreachable && l.outage.Load() == nil
		return len(d.log) == 0 || !d.admitted && nothingNew
	})
}
