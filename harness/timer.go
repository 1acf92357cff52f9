package harness

import (
	"errors"
	"math"
	"time"

	"example.com/rtbench/results"
	"example.com/rtbench/scenes/backend"
)

const (
	// minSample is the least time of a sample. At 10 Grays/s a 1080p pass lasts
	// 0.2 ms, so a sample repeats it.
	minSample = 20 * time.Millisecond
	// Warming up ends when two passes in a row agree within settled, or after maxWarmUps.
	settled, maxWarmUps = 0.05, 6
	warmUpTime          = 8 * time.Millisecond
	// maxPasses is more than any working clock needs to reach minSample.
	maxPasses = 1 << 24
)

// timer takes samples of one ray set on one back end.
type timer struct {
	backend backend.Backend
	rays    int
	floor   bool
	perRay  float64 // nanoseconds, as last seen; 0 at first
}

// pass runs about the given time's worth of rays: repeats of the whole set, or
// if it may be partial, only its start.
func (t *timer) pass(target time.Duration, partial bool) (results.Sample, error) {
	wanted := 4096.0
	if t.perRay > 0 {
		wanted = max(wanted, float64(target)/t.perRay)
	}
	pass := backend.Pass{Rays: t.rays, Repeat: int(min(math.Ceil(wanted/float64(t.rays)), maxPasses)), Floor: t.floor}
	if partial {
		pass.Rays = int(min(wanted, float64(t.rays)))
	}
	if t.perRay == 0 {
		pass.Repeat = 1
	}
	s, err := t.backend.Trace(pass)
	if err == nil && s.Time < minSample/8 && pass.Repeat == maxPasses {
		err = errors.New("the device's clock does not advance")
	}
	// A coarse clock may read zero; the next pass is then longer, not endless.
	t.perRay = float64(max(s.Time, target/64)) / float64(pass.Rays*pass.Repeat)
	return results.Sample{Sample: s, Passes: pass.Repeat}, err
}

// sample warms up, since another back end has had the machine, and then times
// whole passes for at least minSample.
func (t *timer) sample() (s results.Sample, err error) {
	for i, before := 0, 0.0; i < maxWarmUps; i, before = i+1, t.perRay {
		if _, err := t.pass(warmUpTime, true); err != nil {
			return s, err
		}
		if math.Abs(before/t.perRay-1) < settled {
			break
		}
	}
	for s.Time < minSample && s.Passes < maxPasses && err == nil {
		s, err = t.pass(minSample*5/4, false)
	}
	return s, err
}
