package discover

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

const mostAnnouncements = 100

var (
	localURL = pattern(`(?i)(?:\b(https?|wss?)://|^|[\s=(]|[\s=:(]["'])` +
		`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|):(\d{2,5})\b(/[\w./:{}<>@~%*-]*)?`)
	// anyURL has a public name, which servers print in place of their own address.
	anyURL   = pattern(`(?i)\b(https?|wss?)://[^\s/"']+(/[\w./:{}<>@~%*-]*)`)
	portWord = pattern(`(?i)\bport\W{1,3}(\d{2,5})\b`)
	barePath = pattern(`(?:^|[\s"'\x60=({\[])(?:(GET|POST|PUT|PATCH|DELETE)\W{1,8}?)?(/[\w:{<][\w./:{}<>@~%*-]*)`)
	aboutUs  = pattern(`(?i)listen|serv|start|running|endpoint|available|ready|admin|dashboard|inspector|\bui\b|mcp`)
	// Without a scheme, an address is as likely to be a caller's.
	listensOn = pattern(`(?i)listen|\bbound\b` +
		`|\b(?:serving|server|running|started|starting|available)\b[^:=]{0,40}\b(?:on|at)\b`)
	aboutCaller = pattern(`(?i)remote[_-]?(?:addr|port)|\bpeer\b|\brequest\b|\bclient[_-]?(?:addr|ip|port)`)
	aboutPath   = pattern(`(?i)endpoint|route|mount|mapped|\bpath\b|mcp|\bsse\b|socket|\b(?:GET|POST|PUT|PATCH|DELETE)\b`)
	// aboutOthers marks a line about a service that the server calls, and requestLog one about a request that it got.
	aboutOthers = pattern(`(?i)connect(?:ing|ed) to|upstream|backend|database|redis|postgres|mysql|mongo` +
		`|callback|redirect|issuer|origin|cors|\bdocs?\b|github\.com`)
	requestLog = pattern(`(?i:invalid|reject|refus|denied|blocked|forbid|not found|not allowed|unauthori|unknown)` +
		`|HTTP/[12]|\b(?:GET|POST|PUT|PATCH|DELETE|OPTIONS)\b.*\s[1-5]\d\d\b`)
	systemPath = pattern(`^/(?:app|usr|tmp|home|root|etc|var|opt|workspace|dev|proc|run|Users)/`)
)

// An Announcement is a port or a path that a server's log says it serves.
type Announcement struct {
	// Port is 0, or Path is empty, where the log does not give it. A path may be a pattern, such as /:slug/mcp.
	Port      uint16
	Path      string
	Method    string
	WebSocket bool
}

// Announcements returns what a start-up log says that the server serves.
func Announcements(log string) []Announcement {
	var all []Announcement
	for _, line := range linesOf(log) {
		if len(all) > 10*mostAnnouncements {
			break
		}
		mayAnnounce := strings.ContainsAny(line, "/:") || strings.Contains(strings.ToLower(line), "port")
		if mayAnnounce && !requestLog().MatchString(line) && !stackFrame().MatchString(line) {
			all = append(all, announcementsOn(line)...)
		}
	}
	all = slices.DeleteFunc(unique(all), func(a Announcement) bool { return a.Port == 0 && a.Path == "" })
	return firstFew(mostAnnouncements, all)
}

func announcementsOn(line string) []Announcement {
	var found []Announcement
	isOurs := !aboutOthers().MatchString(line) && !aboutCaller().MatchString(line)
	for _, match := range localURL().FindAllStringSubmatch(line, -1) {
		a := Announcement{Path: routeOf(match[3]), WebSocket: isWebSocket(match[1])}
		if isOurs && (match[1] != "" || listensOn().MatchString(line)) {
			a.Port = portOf(match[2])
		}
		found = append(found, a)
	}
	if len(found) == 0 && isOurs && aboutUs().MatchString(line) {
		found = append(found, Announcement{Port: portOf(firstGroup(portWord(), line))})
		for _, match := range anyURL().FindAllStringSubmatch(line, -1) {
			if aboutPath().MatchString(match[2]) || isWebSocket(match[1]) {
				found = append(found, Announcement{Path: routeOf(match[2]), WebSocket: isWebSocket(match[1])})
			}
		}
	}
	if aboutPath().MatchString(line) {
		for _, match := range barePath().FindAllStringSubmatch(line, -1) {
			if !systemPath().MatchString(match[2]) {
				found = append(found, Announcement{Path: routeOf(match[2]), Method: match[1]})
			}
		}
	}
	return found
}

func isWebSocket(scheme string) bool { return strings.HasPrefix(strings.ToLower(scheme), "ws") }

func portOf(number string) uint16 {
	port, err := strconv.ParseUint(number, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}

// routeOf drops the punctuation that follows a path, and returns "" for the name of a file.
func routeOf(text string) string {
	route := strings.TrimRight(text, ".:")
	if strings.Count(route, "}") > strings.Count(route, "{") {
		route = strings.TrimSuffix(route, "}")
	}
	files := []string{".js", ".mjs", ".ts", ".py", ".go", ".log", ".db", ".sock", ".yaml", ".yml", ".toml", ".env"}
	if slices.Contains(files, path.Ext(route)) {
		return ""
	}
	return route
}
