// Package process runs a shell command, follows what it spawns, and ends all of it.
package process

import (
	"context"
	"crypto/rand"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	psnet "github.com/shirou/gopsutil/v4/net"
	ps "github.com/shirou/gopsutil/v4/process"
)

const (
	// markName is a variable that descendants inherit, by which a daemon is known after its parent has gone.
	markName = "RAMPART_PROCESS_TREE"
	// graceTime is how long the tree has to end by itself, and to flush its log, before it is killed.
	graceTime = time.Second
	// No event tells a program that its grandchildren have ended.
	pollInterval = 10 * time.Millisecond
)

// A Spec says what to run.
type Spec struct {
	Script, Dir string
	Env         []string
	Output      io.Writer
}

// A Tree is a shell and its descendants.
type Tree struct {
	Stdin io.WriteCloser

	*family
	shell    *exec.Cmd
	watchdog *watchdog
	output   *os.File
	copying  sync.WaitGroup
}

// Start runs the script.
func Start(spec Spec) (*Tree, error) {
	t := &Tree{shell: shell(spec.Script), family: newFamily(markName + "=" + rand.Text())}
	before, err := ps.Pids()
	if err != nil {
		return nil, err
	}
	for _, pid := range before {
		t.others[pid] = true
	}
	t.shell.Dir, t.shell.Env = spec.Dir, append(slices.Clone(spec.Env), t.mark)

	if t.Stdin, err = t.shell.StdinPipe(); err != nil {
		return nil, err
	}
	// The pipe is our own, so that waiting for the shell is not waiting for all who inherited it.
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	t.output, t.shell.Stdout, t.shell.Stderr = r, w, w
	t.copying.Go(func() {
		defer r.Close()
		_, _ = io.Copy(spec.Output, r) // However it ends, there is no more to read.
	})

	if t.watchdog, err = startWatchdog(t.mark); err != nil {
		return nil, err
	}
	if err := t.shell.Start(); err != nil {
		t.watchdog.dismiss()
		return nil, err
	}
	t.leader = t.shell.Process.Pid
	t.watchdog.follow(t.leader)
	return t, nil
}

// Wait returns the shell's exit code, once it has failed or all that it put in the background has ended.
func (t *Tree) Wait() int {
	_ = t.shell.Wait() // The exit code says it all.
	code := exitCode(t.shell.ProcessState)
	for code == 0 && len(t.alive()) > 0 {
		time.Sleep(10 * pollInterval)
	}
	return code
}

// Listeners are the TCP sockets on which the tree listens.
func (t *Tree) Listeners(ctx context.Context) []netip.AddrPort {
	var listeners []netip.AddrPort
	for _, p := range t.alive() {
		connections, _ := psnet.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", p.Pid) // It may just have ended.
		listeners = append(listeners, listening(connections)...)
	}
	return listeners
}

// AllListeners are the TCP sockets on which anything on this machine listens.
func AllListeners(ctx context.Context) ([]netip.AddrPort, error) {
	connections, err := psnet.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	return listening(connections), err
}

func listening(connections []psnet.ConnectionStat) []netip.AddrPort {
	var listeners []netip.AddrPort
	for _, c := range connections {
		ip, err := netip.ParseAddr(c.Laddr.IP)
		if err != nil { // lsof writes "*".
			ip = netip.IPv6Unspecified()
		}
		if c.Status == "LISTEN" {
			listeners = append(listeners, netip.AddrPortFrom(ip.Unmap(), uint16(c.Laddr.Port)))
		}
	}
	return listeners
}

// End stops every process of the tree, and returns when their output has been delivered.
func (t *Tree) End() {
	t.Stdin.Close()
	t.end()
	t.watchdog.dismiss()
	giveUp := time.AfterFunc(graceTime, func() { t.output.Close() })
	defer giveUp.Stop()
	t.copying.Wait()
}
