package results

import (
	"strings"
	"testing"
	"time"
)

// measured returns a measurement of a million rays at the given speeds.
func measured(speeds ...float64) *Measurement {
	m := &Measurement{RayCount: 1e6, Verdict: &Verdict{Exact: 1e6}}
	for _, speed := range speeds {
		s := Sample{Passes: int(speed)}
		s.Time = time.Second
		m.Samples = append(m.Samples, s)
	}
	return m
}

func TestScore(t *testing.T) {
	cpu, m := measured(50, 10, 90, 20, 80, 30, 70, 40, 60), measured(100, 20, 180, 40, 160, 60, 140, 80, 120)
	cpu.Conclude(nil)
	m.Conclude(cpu)
	// Of 9 samples, the 2nd and 8th hold the median with probability 1 - 20/512.
	if *cpu.Speed != (Interval{50, 20, 80}) || *m.RatioToCPU != (Interval{2, 2, 2}) || m.Status != OK || len(m.Warnings) > 0 {
		t.Errorf("%v and %+v", cpu.Speed, m)
	}
}

func TestWrongHitsGetNoScore(t *testing.T) {
	m := measured(5)
	m.Verdict.Wrong = 1
	if m.Conclude(nil); m.Status != Wrong || m.Speed != nil || *m.Unverified != (Interval{5, 5, 5}) {
		t.Errorf("%+v", m)
	}
}

func TestWarnings(t *testing.T) {
	throttled, excused := measured(1, 1, 1, 1, 1, 1), measured(1, 1, 1, 1, 1, 1)
	throttled.Samples[3].Conditions.Throttled, excused.Verdict.Edge = true, 1100
	for want, m := range map[string]*Measurement{
		"too few": measured(1, 2, 3), "drift": measured(100, 101, 99, 102, 91, 90, 89, 88, 87), "throttled": throttled, "excused": excused,
	} {
		if m.Conclude(nil); len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], want) {
			t.Errorf("got %q, want %q", m.Warnings, want)
		}
	}
}
