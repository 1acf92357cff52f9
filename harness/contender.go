package harness

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Build says how drivers build.
type Build struct {
	// Preference is "fast-trace" or "fast-build". If empty, software devices
	// take the latter, since their fast-trace builds take minutes.
	Preference string
	NoCompact  bool
}

// Validate checks the preference.
func (b Build) Validate() error {
	if b.Preference != "" && b.Preference != "fast-trace" && b.Preference != "fast-build" {
		return fmt.Errorf("no build is called %q: choose fast-trace or fast-build", b.Preference)
	}
	return nil
}

func (b Build) options(t *backends.Target) backend.BuildOptions {
	return backend.BuildOptions{FastBuild: b.Preference == "fast-build" || b.Preference == "" && t.Software(), Compact: !b.NoCompact}
}

// contender is a target with a scene built on it.
type contender struct {
	backend.Backend
	kernel string
	load   time.Duration
	build  backend.BuildStats
}

func newContender(ctx context.Context, l *backends.Launcher, t *backends.Target, kernel string, tlas *scenes.TLAS, build Build) (*contender, error) {
	b, err := l.Open(ctx, t, kernel)
	if err != nil {
		return nil, err
	}
	c, start := &contender{Backend: b, kernel: kernel}, time.Now()
	err = c.Load(tlas)
	if c.load = time.Since(start); err == nil {
		c.build, err = c.Build(build.options(t))
	}
	if err != nil {
		return nil, cmp.Or(err, c.Close())
	}
	return c, nil
}

// fastest starts a target with each of some kernels, and keeps the one that is
// fastest on a small picture's diffuse rays.
func (p *Plan) fastest(ctx context.Context, s *Stage, t *backends.Target, kernels []string) (best *contender, err error) {
	if len(kernels) == 1 {
		return newContender(ctx, p.Launcher, t, kernels[0], s.TLAS, p.Build)
	}
	small := workload.Settings{Width: 960, Height: 540}
	if t.Device.Software() {
		small = workload.Settings{Width: 160, Height: 90}
	}
	rays, err := s.Source.With(small).Rays("diffuse")
	var least time.Duration
	for i := 0; i < len(kernels) && err == nil; i++ {
		var c *contender
		if c, err = p.fastest(ctx, s, t, kernels[i:i+1]); err != nil {
			break
		}
		var elapsed time.Duration
		if elapsed, err = c.trial(rays); best == nil || elapsed < least {
			best, c, least = c, best, elapsed
		}
		if c != nil {
			err = cmp.Or(err, c.Close())
		}
	}
	if err != nil && best != nil {
		return nil, cmp.Or(err, best.Close())
	}
	return best, err
}

// trial returns the least time of a few passes.
func (c *contender) trial(rays *scenes.RaySet) (least time.Duration, err error) {
	_, err = c.Upload(rays)
	for i := 0; i < 5 && err == nil; i++ {
		var s backend.Sample
		if s, err = c.Trace(backend.Pass{Rays: len(rays.Rays), Repeat: 1}); i == 0 || s.Time < least {
			least = s.Time
		}
	}
	return least, err
}

// Trace returns a target's hits for a set, with their ids even if it is an
// occlusion set. It takes the target's first kernel.
func Trace(ctx context.Context, l *backends.Launcher, t *backends.Target, tlas *scenes.TLAS, build Build, set *scenes.RaySet) (hits []scenes.Hit, err error) {
	defer func() { err = t.Blame(err) }()
	c, err := newContender(ctx, l, t, t.Kernels[0], tlas, build)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()
	defined := set.Defined()
	defined.Occlusion = false
	if _, err := c.Upload(defined); err != nil {
		return nil, err
	}
	if _, err := c.Trace(backend.Pass{Rays: len(set.Rays), Repeat: 1}); err != nil {
		return nil, err
	}
	return c.Hits()
}
