package discover

// Status is how far one start of a server got. A later one is further.
type Status int

// The statuses.
const (
	// Stdio is a server that speaks MCP on its standard streams only.
	Stdio Status = iota + 1
	// Silent is a server that runs and opens no port.
	Silent
	Exited
	// Failing is a server that listens, and gives no answer that an MCP server would.
	Failing
	// RequiresAuth is a server that asks who is calling.
	RequiresAuth
	// ServesSSE is a server that has only the deprecated HTTP+SSE transport.
	ServesSSE
	Serves
)

// An Outcome is what came of one start.
type Outcome struct {
	Status Status
	// Output is what the server printed, and Reply what it said to a request that it did not serve.
	Output, Reply string
	// Summary says what happened in a few words, for people.
	Summary string
}

// An Attempt is one start of the server.
type Attempt struct {
	Settings Settings
	Outcome
}

var (
	unknownOption = pattern(`(?i)(?:unknown|unrecognized|unexpected|no such|bad|invalid) ` +
		`(?:shorthand )?(?:flag|option|argument|command)` +
		`|flag provided but not defined|too many arguments`)
	networkFailure = pattern(`(?i)dial tcp|getaddrinfo|ENOTFOUND|ECONNREFUSED|connection refused|unreachable|name resolution`)
	digits         = pattern(`\d+`)
	unknownProgram = pattern(`(?i)cannot find module|can't open file|no module named`)
)

// isUnknown reports whether the server has exited because it does not know one of its arguments.
func (a Attempt) isUnknown() bool {
	lacksProgram := len(a.Settings.Of(Command)) > 0 && unknownProgram().MatchString(a.Output)
	return a.Status == Exited && (lacksProgram || unknownOption().MatchString(a.Output))
}

// isFurther reports whether an attempt got further than another. A server that exits for a new reason
// has got past the old one, unless the reason is that it does not know the setting.
func isFurther(a, than Attempt) bool {
	if a.Status >= Failing || than.Status >= Failing {
		return a.Status > than.Status
	}
	if a.isUnknown() {
		return false
	}
	extends := len(a.Settings) > len(than.Settings) && len(a.Settings.with(than.Settings)) == len(a.Settings)
	return extends && (a.Status != than.Status || a.Status == Exited && a.reason() != than.reason())
}

// reason is the summary without its numbers, since a log line may begin with the time.
func (a Attempt) reason() string { return digits().ReplaceAllString(a.Summary, "") }

// lacksService reports whether the server has exited because it cannot reach the service behind a dummy.
func (a Attempt) lacksService() bool {
	return a.Status == Exited && len(a.Settings) > 0 && networkFailure().MatchString(Cause(a.Output))
}
