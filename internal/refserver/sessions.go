package refserver

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const sessionHeader = "Mcp-Session-Id"

type sessions struct {
	policy Policy

	mu     sync.Mutex
	issued int
	last   string
	live   map[string]session
}

type session struct {
	owner string
	// answers goes to the stream of an HTTP+SSE session.
	answers chan string
}

func newSessions(policy Policy) *sessions {
	return &sessions{policy: policy, live: map[string]session{}}
}

// open issues an id, unless the client's own is to be adopted.
func (s *sessions) open(chosen string, opened session) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issued++
	switch {
	case chosen != "" && s.policy.has(AdoptsChosenID):
		s.last = chosen
	case s.issued%4 != 0 || !s.policy.has(RepeatedIDs):
		s.last = s.newID()
	}
	s.live[s.last] = opened
	return s.last
}

func (s *sessions) newID() string {
	seed, now := rand.Text(), time.Now()
	if s.policy.Repeatable {
		seed, now = fmt.Sprint(s.issued), Epoch
	}
	sum := sha256.Sum256([]byte(seed))
	id := hex.EncodeToString(sum[:16])
	switch {
	case s.policy.has(CountedIDs):
		id = fmt.Sprintf("%06d", s.issued)
	case s.policy.has(ShortIDs):
		id = id[:10]
	case s.policy.has(SpacedIDs):
		id = id[:16] + " " + id[16:]
	}
	if s.policy.has(StampedIDs) {
		return fmt.Sprintf("%d-%s", now.Unix(), id)
	}
	return id
}

func (s *sessions) find(id string) (session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.live[id]
	return found, ok
}

func (s *sessions) owner(id string) (string, bool) {
	found, ok := s.find(id)
	return found.owner, ok
}

// admits reports whether the user may act in the session.
func (s *sessions) admits(id, user string) bool {
	owner, live := s.owner(id)
	return s.policy.has(AnyID) || live && (owner == user || s.policy.has(SharedSessions))
}

func (s *sessions) end(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.policy.has(KeepsEndedID) {
		delete(s.live, id)
	}
}

func (s *sessions) asJSON() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, _ := json.Marshal(slices.Sorted(maps.Keys(s.live)))
	return data
}
