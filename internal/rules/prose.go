package rules

import (
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

func at(d *door) string { return list([]capture.Place{d.Place}) }

func list(places []capture.Place) string {
	const most = 3
	var names []string
	for _, p := range places[:min(len(places), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", inert.Quote(p.Address+p.Route), eraTitle(p.Era)))
	}
	if len(places) > most {
		names = append(names, fmt.Sprintf("%d more", len(places)-most))
	}
	return and(names)
}

// eraTitle is safe in prose even for an era that a forged capture made up.
func eraTitle(era capture.Era) string {
	if era == capture.SSE || era == capture.Streamable || era == capture.Modern {
		return era.Title()
	}
	return inert.Quote(string(era))
}

func and(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func name(x capture.Exchange) string { return "the probe " + inert.Quote(x.Name()) }

// sent quotes one of the request's headers.
func sent(x seen, header string) string {
	if !x.Request.Header.Has(header) {
		return "no " + inert.Quote(header)
	}
	return inert.Quote(header + ": " + x.Request.Header.Get(header))
}

// got quotes one of the reply's headers.
func got(x seen, header string) string {
	return inert.Quote(header + ": " + capture.Clip(x.Reply.Header.Get(header), 200))
}
