package process

import (
	"slices"
	"sync"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// A family is the processes that come from one shell, known by their parent, their process group or their mark.
type family struct {
	mark string
	// leader is the shell's id, and 0 until that is known.
	leader int

	mu      sync.Mutex
	members map[int32]*ps.Process
	others  map[int32]bool
}

func newFamily(mark string) *family {
	return &family{mark: mark, members: map[int32]*ps.Process{}, others: map[int32]bool{}}
}

// alive lists the family's processes. Each new process of the machine is examined once.
func (f *family) alive() []*ps.Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	pids, _ := ps.Pids()
	var alive []*ps.Process
	for _, pid := range pids {
		if f.members[pid] == nil && !f.others[pid] {
			f.examine(pid)
		}
		if p := f.members[pid]; p != nil && running(p) {
			alive = append(alive, p)
		}
	}
	return alive
}

func (f *family) examine(pid int32) {
	p, err := ps.NewProcess(pid)
	if err != nil {
		return
	}
	parent, _ := p.Ppid()
	environment, _ := p.Environ()
	isLed := f.leader != 0 && (int(pid) == f.leader || inGroup(int(pid), f.leader))
	switch {
	case isLed, f.members[parent] != nil, slices.Contains(environment, f.mark):
		f.members[pid] = p
	case isWhole(p, environment):
		f.others[pid] = true
	}
}

// isWhole reads a process's environment again, since an exec in the middle of a read leaves it empty or cut short.
func isWhole(p *ps.Process, environment []string) bool {
	again, _ := p.Environ()
	return len(environment) > 0 && slices.Equal(environment, again)
}

// running is false too when the id has gone to another process.
func running(p *ps.Process) bool {
	same, _ := p.IsRunning()
	status, _ := p.Status()
	return same && !slices.Contains(status, ps.Zombie)
}

// end asks each process to stop, and kills those that do not.
func (f *family) end() {
	for _, p := range f.alive() {
		_ = p.Terminate() // It may just have ended, and otherwise is killed below.
	}
	for began := time.Now(); time.Since(began) < 3*graceTime; time.Sleep(pollInterval) {
		alive := f.alive()
		if len(alive) == 0 {
			break
		}
		if time.Since(began) > graceTime {
			for _, p := range alive {
				_ = p.Kill()
			}
		}
	}
}
