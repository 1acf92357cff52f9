package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/results"
	"example.com/rtbench/results/machine"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/load"
)

// Plan is a benchmark: every ray set of every scene on every chosen back end.
type Plan struct {
	Launcher *backends.Launcher
	Choice   backends.Choice
	Build    Build
	Scenes   []string // built-in names and files
	Rays     []string // workloads and files
	Only     []int    // if not nil, the rays of each set that are traced
	Workload workload.Settings
	Rounds   int
	// SoftwareRays is the most rays of a workload that a software device
	// traces; 0 means all. Files are always traced whole.
	SoftwareRays int
	// Progress, if not nil, hears of each step as it starts.
	Progress func(step, steps int, doing string)
}

func (p *Plan) validate() error {
	err := cmp.Or(p.Workload.Validate(), p.Build.Validate())
	if p.Rounds < 1 || p.Rounds > 1000 || p.SoftwareRays < 0 {
		err = cmp.Or(err, errors.New("rounds go from 1 to 1000, and a number of rays cannot be negative"))
	}
	for _, name := range p.Scenes {
		err = cmp.Or(err, load.Check(name))
	}
	for _, name := range p.Rays {
		err = cmp.Or(err, checkRays(name))
	}
	for _, names := range [][]string{p.Scenes, p.Rays} {
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				err = cmp.Or(err, fmt.Errorf("%s is named twice", name))
			}
		}
	}
	return err
}

// Run carries out the plan. A device that fails costs its rows, not the run.
// The result is nil if nothing could be started; otherwise it holds the rows
// that were finished, even if there is an error or ctx is cancelled.
func (p *Plan) Run(ctx context.Context) (*results.Run, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	targets, skipped, err := p.Launcher.Choose(ctx, p.Choice)
	if err != nil {
		return nil, err
	}
	s := &runner{Plan: p, targets: targets, result: &results.Run{
		SchemaVersion: results.SchemaVersion, Started: time.Now().UTC().Truncate(time.Second), Machine: machine.Describe(),
		Settings: results.Settings{
			WorkloadVersion: workload.Version, Width: p.Workload.Width, Height: p.Workload.Height, Seed: p.Workload.Seed,
			Rounds: p.Rounds, SoftwareRays: p.SoftwareRays,
		},
		Devices: []backend.Device{}, Skipped: []results.Skip{}, Scenes: []results.Scene{}, Measurements: []results.Measurement{},
	}}
	for _, skip := range skipped {
		skip.Reason = machine.Anonymous(skip.Reason)
		s.result.Skipped = append(s.result.Skipped, skip)
	}
	for i, t := range targets {
		if t.Device != nil && (i == 0 || targets[i-1].Device != t.Device) {
			s.result.Devices = append(s.result.Devices, *t.Device)
		}
	}
	for i := 0; i < len(p.Scenes) && err == nil; i++ {
		err = s.scene(ctx, p.Scenes[i])
	}
	s.result.Interrupted = ctx.Err() != nil
	return s.result, cmp.Or(ctx.Err(), err)
}

// runner is a plan in progress.
type runner struct {
	*Plan
	targets []*backends.Target
	result  *results.Run
	step    int

	// For the current scene.
	stage   *Stage
	entries []entry // by target
}

// entry is a target's place in the current scene.
type entry struct {
	*contender          // nil until it is started, and after it fails
	kernels    []string // just one, once a trial has chosen
	refusal    error    // why it cannot build the scene
}

func (s *runner) progress(doing string) {
	if s.Progress != nil {
		s.Progress(s.step, len(s.Scenes)*(1+len(s.Rays)*(1+len(s.targets)*(1+s.Rounds))), doing)
	}
	s.step++
}

func (s *runner) scene(ctx context.Context, name string) (err error) {
	s.progress(name + ": loading")
	scene, err := load.Scene(name)
	if err != nil {
		return err
	}
	described := describe(scene)
	if described.InstancedTriangles == 0 && slices.ContainsFunc(s.Rays, isWorkload) {
		return fmt.Errorf("%s has no triangles to aim workloads at", name)
	}
	if s.stage, err = NewStage(scene, s.Workload); err != nil {
		return err
	}
	s.result.Scenes, s.entries = append(s.result.Scenes, described), make([]entry, len(s.targets))
	for i, t := range s.targets {
		s.entries[i].kernels = t.Kernels
	}
	for i := 0; i < len(s.Rays) && err == nil; i++ {
		runtime.GC() // the last set's rays and hits are most of the heap
		err = s.rays(ctx, &described, s.Rays[i])
	}
	for i := range s.entries {
		err = cmp.Or(err, s.stop(i))
	}
	return cmp.Or(err, s.stage.Close())
}

// start returns a target with the scene built. One that has failed on earlier
// rays is started again; one that could not build the scene is not.
func (s *runner) start(ctx context.Context, i int) (*contender, error) {
	e := &s.entries[i]
	if e.contender == nil && e.refusal == nil {
		if e.contender, e.refusal = s.fastest(ctx, s.stage, s.targets[i], e.kernels); e.refusal == nil {
			e.kernels = []string{e.kernel}
		}
	}
	return e.contender, e.refusal
}

func (s *runner) stop(i int) error {
	c := s.entries[i].contender
	if s.entries[i].contender = nil; c == nil {
		return nil
	}
	return s.targets[i].Blame(c.Close())
}

// rays measures one ray set. Back ends take turns round by round, so that what
// else the machine does falls on all alike.
func (s *runner) rays(ctx context.Context, scene *results.Scene, name string) error {
	label := scene.Name + ", " + name + ": "
	s.progress(label + "making rays")
	full, err := newCourse(s.stage, name, s.Only)
	if err != nil {
		return err
	}
	short := full
	if isWorkload(name) && slices.ContainsFunc(s.targets, (*backends.Target).Software) {
		short = full.sample(s.SoftwareRays)
	}
	rows := make([]*row, len(s.targets))
	for i, t := range s.targets {
		c := full
		if t.Software() {
			c = short
		}
		rows[i] = s.newRow(scene, t, full, c)
	}

	for round := -1; round < s.Rounds; round++ {
		for i, r := range rows {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if s.progress(label + r.Backend); r.Status != "" {
				continue
			}
			c, err := s.start(ctx, i)
			if err == nil && round < 0 {
				err = r.prepare(c)
			} else if err == nil {
				err = r.round(c, s.Build.options(r.target))
			}
			if err != nil {
				r.fail(cmp.Or(err, s.stop(i)))
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var cpu *results.Measurement
	for i, r := range rows {
		if r.Backend == "cpu" {
			cpu = &r.Measurement
		}
		if r.Status == "" {
			r.Conclude(cpu)
		}
		if r.Status == results.Wrong {
			r.Verdict.Replay = s.replay(r, s.entries[i].kernels[0])
		}
		s.result.Measurements = append(s.result.Measurements, r.Measurement)
	}
	return nil
}
