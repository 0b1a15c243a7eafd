package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/fix/patch"
	"github.com/rampart/rampart/internal/fix/rewrite"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
)

// A trial is the state of the source while proposals are being tried.
type trial struct {
	Job
	project *project
	builder *builder
	// applied are the patches that are in the source now, and best is the scan of those that helped.
	applied []patch.Applied
	best    *scan.Result
	reasons []string
}

// prove tries proposals until the findings are gone. One that closes only some of a server's
// listeners stays while the next is tried. If findings remain in the end, all of them are undone.
func (j Job) prove(ctx context.Context, p *project, result *Result) error {
	t := &trial{Job: j, project: p, builder: newBuilder(j, p, result.Before.Capture), best: result.Before}
	defer t.builder.close()

	after, proven := t.rebuildAsIs(ctx)
	if proven {
		result.Outcome, result.After, result.Notes = OldBuild, after, t.builder.notes()
		return nil
	}
	fixed, err := t.search(ctx)
	if fixed {
		t.keep(result)
		return nil
	}
	result.Reasons = t.reasons
	if len(t.reasons) == 0 {
		result.Reasons = []string{noListener}
	}
	if undoErr := t.undoTo(0); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	// Built output must not keep a guard that the source has lost, even after Ctrl-C.
	return errors.Join(err, t.builder.restore(context.WithoutCancel(ctx)))
}

// rebuildAsIs reports whether a guard that is in the source already works, once the server is built again.
func (t *trial) rebuildAsIs(ctx context.Context) (after *scan.Result, proven bool) {
	if t.project.guardFile == "" {
		return nil, false
	}
	t.step("The source has a guard already, in %s. Trying it as it is", t.project.guardFile)
	after, err := t.rescan(ctx, t.project.guardFile)
	return after, err == nil && judge(t.best, after).proven()
}

func (t *trial) search(ctx context.Context) (fixed bool, err error) {
	for c := range t.project.candidates() {
		if ctx.Err() != nil {
			break
		}
		if c.err != nil {
			t.reasons = append(t.reasons, sentence(c.err))
			continue
		}
		kept := len(t.applied)
		v, err := t.try(ctx, c.Proposal)
		if err != nil {
			return false, err
		}
		if v.proven() {
			return true, nil
		}
		reason := fmt.Sprintf("With the guard at %s, %s", inert.Quote(c.Location.String()), v.objection)
		t.reasons = append(t.reasons, reason)
		if v.helped {
			continue
		}
		if err := t.undoTo(kept); err != nil {
			t.applied = nil // What is stuck rests on the patches before it.
			return false, err
		}
	}
	return false, context.Cause(ctx)
}

// try applies a proposal and judges it. A build or a start that fails is a verdict, and not an error.
func (t *trial) try(ctx context.Context, proposal rewrite.Proposal) (verdict, error) {
	t.step("Adding the guard at %s", proposal.Location)
	applied, err := proposal.Patch.Apply(t.project.root)
	if err != nil {
		return verdict{}, err
	}
	t.applied = append(t.applied, applied)

	after, failure := t.rescan(ctx, proposal.Location.Path)
	if ctx.Err() != nil {
		return verdict{}, fmt.Errorf("stopped before the change was proven: %w", context.Cause(ctx))
	}
	if err := applied.Check(); err != nil {
		return verdict{}, fmt.Errorf("%w, so the scan proves nothing. Run fix again", err)
	}
	if failure != nil {
		t.Progress.Step(failure.Error())
		return verdict{objection: "the server did not build or start. The log is above."}, nil
	}
	v := judge(t.best, after)
	if v.helped {
		t.best = after
	}
	return v, nil
}

func (t *trial) rescan(ctx context.Context, edited string) (*scan.Result, error) {
	o, err := t.builder.build(ctx, edited)
	if err != nil {
		return nil, err
	}
	return t.scan(ctx, o, t.hostListing()...)
}

// hostListing lets a normal client in under the name that the host option gives.
func (t *trial) hostListing() []options.Variable {
	host := t.Options.Access.Host
	isListing := func(v options.Variable) bool { return v.Name == guard.HostsVariable }
	if host == "" || slices.ContainsFunc(t.Options.Target.Env, isListing) {
		return nil
	}
	return []options.Variable{{Name: guard.HostsVariable, Value: host}}
}

func (t *trial) undoTo(count int) error {
	for len(t.applied) > count {
		last := len(t.applied) - 1
		if err := t.applied[last].Undo(); err != nil {
			return err
		}
		t.applied = t.applied[:last]
	}
	return nil
}

func (t *trial) keep(result *Result) {
	result.Outcome, result.After = Fixed, t.best
	for _, applied := range t.applied {
		result.Patch = result.Patch.Then(applied.Patch)
	}
	for _, v := range t.hostListing() {
		const note = "The scan set %s. Set it wherever the server runs, and in `env` for later scans."
		result.Notes = append(result.Notes, fmt.Sprintf(note, inert.Quote(v.Name+"="+v.Value)))
	}
	result.Notes = append(result.Notes, t.builder.notes()...)
	result.Notes = append(result.Notes, t.project.unguarded()...)
}
