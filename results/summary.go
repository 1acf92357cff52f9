package results

import (
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"
)

// MinSamples is the fewest from which a median has a 95% interval, when nothing
// is assumed about their distribution.
const MinSamples = 6

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// Summarize returns the median of some values. With under MinSamples, the
// interval is their range.
func Summarize(values []float64) *Interval {
	s := benchmath.AssumeNothing.Summary(sample(values), 0.95)
	return &Interval{s.Center, max(s.Lo, slices.Min(values)), min(s.Hi, slices.Max(values))}
}

// Mrays returns the speed at which some rays were traced, in millions a second.
func Mrays(rays int, elapsed time.Duration) float64 { return float64(rays) / elapsed.Seconds() / 1e6 }

func (m *Measurement) speeds() []float64 {
	speeds := make([]float64, len(m.Samples))
	for i, s := range m.Samples {
		speeds[i] = Mrays(m.RayCount*s.Passes, s.Time)
	}
	return speeds
}

// Conclude derives a measurement's status, score and warnings from its samples
// and verdict. cpu is the reference's measurement of the same rounds, or nil.
func (m *Measurement) Conclude(cpu *Measurement) {
	warn := func(when bool, warning string) {
		if when {
			m.Warnings = append(m.Warnings, warning)
		}
	}
	speeds := m.speeds()
	m.Warnings, m.Setup.Warnings = append(m.Warnings, m.Setup.Warnings...), nil
	warn(len(speeds) < MinSamples, fmt.Sprintf("too few samples: under %d rounds, the interval is only their range", MinSamples))
	warn(drifts(speeds), "drift: the speed changed by over 5% from the first half of the rounds to the second")
	warn(slices.ContainsFunc(m.Samples, func(s Sample) bool { return s.Conditions.Throttled }), "throttled: the device was held back by heat or power")
	warn(m.Verdict.ManyExcused(), "over 0.1% of the rays were excused at edges or interval ends")

	var builds []float64
	for _, s := range m.Samples {
		if s.Build > 0 {
			builds = append(builds, float64(s.Build))
		}
	}
	if builds != nil {
		m.Build.Time = time.Duration(Summarize(builds).Median)
	}
	m.WorkingSet = m.Build.Bytes + m.Setup.RayBytes

	if m.Verdict.Wrong > 0 {
		m.Status, m.Unverified = Wrong, Summarize(speeds)
		return
	}
	m.Status, m.Speed = OK, Summarize(speeds)
	if cpu != nil && cpu.Status == OK {
		// Rounds are paired, which cancels what the machine did to both.
		for i, reference := range cpu.speeds() {
			speeds[i] /= reference
		}
		m.RatioToCPU = Summarize(speeds)
	}
}

func drifts(speeds []float64) bool {
	half := len(speeds) / 2
	if half == 0 {
		return false
	}
	early, late := speeds[:half], speeds[half:]
	c := benchmath.AssumeNothing.Compare(sample(early), sample(late))
	return c.P < c.Alpha && math.Abs(Summarize(late).Median/Summarize(early).Median-1) > 0.05
}
