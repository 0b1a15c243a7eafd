package discover

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	fromOutput  = "its output"
	defaultPort = 8080
	// The search is wide where the server plainly runs, and narrow where it may not start at all.
	mostAttempts, mostSwitches, fewSwitches = 40, 10, 3
)

// A Server can be started again and again. Both methods return false when the time is up.
type Server interface {
	Start(Settings) (Outcome, bool)
	// Help returns what the server prints when --help follows the settings.
	Help(Settings) (string, bool)
}

// A Query is what is known when a search begins.
type Query struct {
	Documents []Document
	// First is what came of the user's own settings.
	First Outcome
	// Port is the one that the user or the image names, or 0.
	Port uint16
	// Allows is false for a setting that would change what the user set.
	Allows func(Setting) bool
}

// A Result is what a search came to.
type Result struct {
	// First is the query's.
	First Outcome
	// Best is the attempt that got furthest. It has no settings if none got further than the user's own.
	Best  Attempt
	Tried []Attempt
	// TimedOut is set when there was more to try than time for it.
	TimedOut bool
	// Untried is the likeliest switch of the transport that was not tried, if any.
	Untried Settings
}

// HasTried reports whether any attempt gave the server a setting of that name.
func (r Result) HasTried(name string) bool {
	return slices.ContainsFunc(r.Tried, func(a Attempt) bool { return a.Settings.has(name) })
}

// Search tries the likeliest settings, and learns from each failure, until the server serves Streamable HTTP.
// With no server, it only reads.
func Search(query Query, server Server) Result {
	s := &search{Query: query, server: server, stopped: server == nil, tried: map[string]bool{}}
	s.evidence = newEvidence(strconv.Itoa(int(cmp.Or(query.Port, defaultPort))))
	s.result.First, s.result.Best = query.First, Attempt{Outcome: query.First}
	for _, d := range query.Documents {
		s.read(d)
	}
	s.read(Document{Output, fromOutput, query.First.Output})
	s.improve(s.result.Best, false)
	if s.result.Best.Status < Failing {
		s.result.Untried = s.bestSwitch(func(c Settings) bool { return !s.tried["switch "+keyOf(c)] })
	}
	return s.result
}

type search struct {
	Query
	evidence
	server  Server
	result  Result
	stopped bool
	// tried holds the keys of attempts, and of the switches and help pages in them.
	tried map[string]bool
	// unknown are the flags that the server has said it does not have.
	unknown Settings
}

// improve follows up an attempt, depth first. switched says that it already chooses a transport.
func (s *search) improve(a Attempt, switched bool) {
	if a.lacksService() {
		return // No further setting helps.
	}
	if a.Status == RequiresAuth || a.Status == Failing && aboutCallers().MatchString(a.Reply) {
		s.authenticate(a)
	} else if a.Status == Failing || a.Status == Exited && !a.isUnknown() {
		s.fill(a, switched)
	}
	if !switched && a.Status < Failing && !s.rejectsDummy(a) {
		s.switchTransport(a)
	}
}

// rejectsDummy reports whether the server still complains of a setting that it was given, which no switch will mend.
func (s *search) rejectsDummy(a Attempt) bool {
	names, _ := s.missing(a.Output)
	return a.Status == Exited && slices.ContainsFunc(names, func(n name) bool { return a.Settings.has(string(n)) })
}

func (s *search) done() bool { return s.stopped || s.result.Best.Status == Serves }

// listens reports whether the server has been got to answer as MCP, so that no other dummy or switch is needed.
func (s *search) listens() bool { return s.done() || s.result.Best.Status >= RequiresAuth }

// start makes an attempt, unless it is not allowed or has been made.
func (s *search) start(base, added Settings) (Attempt, bool) {
	settings := base.with(added)
	if s.done() || !s.allowed(added) || !s.firstTime("start "+keyOf(settings)) {
		return Attempt{}, false
	}
	outcome, inTime := s.server.Start(settings)
	if !inTime {
		s.stopped, s.result.TimedOut = true, true
		return Attempt{}, false
	}
	a := Attempt{settings, outcome}
	s.result.Tried = append(s.result.Tried, a)
	s.stopped = len(s.result.Tried) == mostAttempts
	s.read(Document{Output, fromOutput, outcome.Output})
	if isFurther(a, s.result.Best) {
		s.result.Best = a
	}
	return a, true
}

func (s *search) allowed(settings Settings) bool {
	return !slices.ContainsFunc(settings, func(setting Setting) bool { return !s.Allows(setting) })
}

func (s *search) firstTime(key string) bool {
	first := !s.tried[key]
	s.tried[key] = true
	return first
}

// fill gives the server what it says it lacks or, if it does not say, what its repository calls required.
func (s *search) fill(a Attempt, switched bool) {
	names, anyOne := s.missing(a.Output + "\n" + a.Reply)
	evidence := fromOutput
	if len(names) == 0 && a.Status == Exited {
		names, evidence = s.declaredRequired(), "the repository, which calls it required"
	}
	names = slices.DeleteFunc(names, func(n name) bool {
		m := mention{name: n}
		return a.Settings.has(string(n)) || !s.Allows(m.setting("")) || selectsTransport(m) || enablesHTTP(n)
	})
	for _, dummies := range s.fills(names, anyOne, evidence) {
		next, ok := s.start(a.Settings, dummies)
		if ok {
			s.improve(next, switched)
		}
		// It has taken its credentials to a service, as it would any others.
		if !anyOne && next.lacksService() && !slices.ContainsFunc(names, func(n name) bool { return !n.isSecret() }) {
			return
		}
		if s.listens() && (!anyOne || s.result.Best.Status != RequiresAuth) {
			return
		}
	}
}

func (s *search) switchTransport(a Attempt) {
	// Help costs a start, and can wait while the repository shows a switch outright.
	if !s.showsSwitch(s.allowed) {
		s.askForHelp(a.Settings)
	}
	limit := fewSwitches
	if a.Status == Stdio || slices.ContainsFunc(linesOf(a.Output), usageLine().MatchString) {
		limit = mostSwitches
	}
	attempted := map[string]bool{}
	for n := 0; n < limit && !s.done() && s.result.Best.Status != RequiresAuth; n++ {
		if n > 0 {
			s.askForHelp(a.Settings)
		}
		onlyBetter := s.result.Best.Status == ServesSSE
		if onlyBetter {
			limit = min(limit, n+fewSwitches)
		}
		choice := s.bestSwitch(func(c Settings) bool {
			return s.allowed(c) && !attempted[keyOf(c)] && (!onlyBetter || !isSSE(c))
		})
		if choice == nil {
			return
		}
		attempted[keyOf(choice)] = true
		if next, ok := s.start(a.Settings, choice); ok {
			s.tried["switch "+keyOf(choice)] = true
			s.learnFromSwitch(choice, next)
			s.improve(next, true)
		}
	}
}

func (s *search) learnFromSwitch(choice Settings, a Attempt) {
	last := choice[len(choice)-1]
	switch {
	case a.Status >= Failing:
	case a.isUnknown():
		if len(choice) == 1 && last.Kind == Flag {
			s.unknown = append(s.unknown, last)
		}
	case last.Kind == Subcommand:
		s.askForHelp(a.Settings)
	case a.Status == Exited:
		s.readRefusal(last, a.Output)
	}
}

func (s *search) askForHelp(settings Settings) {
	subcommand := strings.Join(settings.Of(Subcommand).Words(), " ")
	if s.done() || !s.firstTime("help "+subcommand) {
		return
	}
	text, inTime := s.server.Help(settings)
	s.stopped, s.result.TimedOut = !inTime, !inTime
	s.readHelp(subcommand, text)
}

func (s *search) bestSwitch(wanted func(Settings) bool) Settings {
	for _, choice := range s.switches() {
		if wanted(choice) && !s.unknown.has(choice[0].Name) {
			return choice
		}
	}
	return nil
}

// authenticate runs only when the server will not serve without a token: one that users never set would flatter it.
func (s *search) authenticate(a Attempt) {
	for _, credential := range s.credentials(a.Settings, a.Reply) {
		next, ok := s.start(a.Settings, credential)
		if ok && next.Status >= ServesSSE {
			return
		}
	}
}
