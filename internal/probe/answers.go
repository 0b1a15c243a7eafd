package probe

import (
	"sync"

	"github.com/rampart/rampart/internal/probe/pace"
	"github.com/rampart/rampart/internal/wire"
)

// answers hands what comes on all of an endpoint's HTTP+SSE streams to whoever waits for it.
type answers struct {
	mu      sync.Mutex
	waiting map[int]chan answer
}

type answer struct {
	wire.Message
	body string
	// session is the one on whose stream it came.
	session *Session
}

func (as *answers) expect(id int) chan answer {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.waiting == nil {
		as.waiting = map[int]chan answer{}
	}
	as.waiting[id] = make(chan answer, pace.MostAtOnce)
	return as.waiting[id]
}

func (as *answers) forget(id int) {
	as.mu.Lock()
	defer as.mu.Unlock()
	delete(as.waiting, id)
}

func (as *answers) deliver(data []byte, on *Session) {
	messages := wire.Messages(data)
	as.mu.Lock()
	defer as.mu.Unlock()
	for _, message := range messages {
		if recipient, ok := as.waiting[message.ID]; ok {
			select {
			case recipient <- answer{message, string(data[:min(len(data), wire.KeptBody)]), on}:
			default:
			}
		}
	}
}
