package verify

import (
	"fmt"
	"math"

	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/scenes"
)

// Class is the verdict on one ray.
type Class uint8

// The classes; see results.Verdict.
const (
	Exact Class = iota
	Tie
	Edge
	IntervalEnd
	Invalid
	Wrong
)

// ruling is the verdict on one ray, with its grounds.
type ruling struct {
	class    Class
	measured bool    // whether a hit's error was measured
	units    float64 // that error
	reason   func() string
}

func wrong(reason string) ruling {
	return ruling{class: Wrong, reason: func() string { return reason }}
}

func name(h scenes.Hit) string {
	return fmt.Sprintf("instance %d, geometry %d, primitive %d", h.Instance, h.Geometry, h.Primitive)
}

// rule judges an answer. It searches the scene if the answer differs from the
// reference's, or if told to distrust that.
func rule(o *oracle.Oracle, ray *scenes.Ray, control scenes.Control, got, want *scenes.Hit, distrust bool) ruling {
	switch {
	case got.T != got.T:
		return wrong("t is not a number: the hit may never have been written")
	case !got.Found() && got.Instance != scenes.None:
		return wrong("t is infinite, which means a miss, but the instance is not 0xffffffff")
	case !ray.Valid(control) && got.Found():
		return wrong("the ray is invalid, so it must miss")
	case !ray.Valid(control):
		return ruling{class: Invalid}
	}
	anyHit := control.Flags()&scenes.TerminateOnFirstHit != 0
	agrees := got.Found() == want.Found()
	if agrees && !distrust && (anyHit || !got.Found()) {
		return ruling{}
	}

	r := oracle.NewRay(ray, control)
	var verdict ruling
	var m oracle.Meeting
	if got.Found() && !anyHit {
		if verdict = measure(o, &r, got, &m); verdict.class == Wrong {
			return verdict
		}
		agrees = got.Instance == want.Instance && got.Geometry == want.Geometry && got.Primitive == want.Primitive
	}
	if agrees && !distrust {
		return verdict
	}

	found := search(o, r, *got, anyHit)
	switch {
	case found.firm != nil:
		return ruling{class: Wrong, reason: func() string {
			return fmt.Sprintf("t is %g, but the ray firmly hits %s at t = %g", got.T, name(*found.firm), found.firm.T)
		}}
	case anyHit && got.Found() && !found.near:
		return wrong("the ray is reported blocked, but it passes near nothing")
	case agrees:
	case found.atEnd:
		verdict.class = IntervalEnd
	case !anyHit && got.Found() && want.Found() && math.Abs(float64(got.T)-float64(want.T)) <= 2*slack(&r, &m):
		verdict.class = Tie
	default:
		verdict.class = Edge
	}
	return verdict
}

// slack returns by how much a right tracer's t for a triangle may be off.
func slack(r *oracle.Ray, m *oracle.Meeting) float64 {
	return scenes.Tolerance * m.Unit * m.Sliver / (m.Cosine * r.Length)
}

// admitted reports whether a right tracer may accept a triangle. One that is
// seen edge-on may be taken to face either way.
func admitted(m *oracle.Meeting) bool {
	return m.Accepted || m.Turned && m.Width <= scenes.Tolerance*m.Unit
}

// measure checks a reported hit against the triangle that it names.
func measure(o *oracle.Oracle, r *oracle.Ray, got *scenes.Hit, m *oracle.Meeting) ruling {
	fail := func(why string, units float64) ruling {
		h := *got
		return ruling{class: Wrong, measured: units != 0, units: units, reason: func() string {
			if units == 0 {
				return fmt.Sprintf("%s (%s, t = %g)", why, name(h), h.T)
			}
			return fmt.Sprintf("%s by %.3g units (%s, t = %g)", why, units, name(h), h.T)
		}}
	}
	if !o.Meet(r, got, m) {
		return fail("the hit names no triangle that can be hit", 0)
	}
	if !admitted(m) {
		return fail("the ray's mask or flags exclude the triangle", 0)
	}
	t, unit, scale := float64(got.T), 1/m.Unit, 1/(m.Unit*m.Sliver)
	if math.IsInf(t, 0) || !(math.Abs(float64(got.U)+float64(got.V)) <= math.MaxFloat32) {
		return fail("t, u or v is not finite", 0)
	}
	verdict := ruling{measured: true}
	for _, check := range [...]struct {
		why   string
		units float64
	}{
		{"the ray passes beside the triangle", -m.Inside * unit},
		{"t is off the triangle's plane", m.OffPlane(r, t) * scale},
		{"(u, v) is off the ray", m.OffRay(float64(got.U), float64(got.V)) * scale},
		{"t is below tmin", (r.TMin - t) * r.Length * unit},
		{"t is above tmax", (t - r.TMax) * r.Length * unit},
	} {
		if check.units > scenes.Tolerance {
			return fail(check.why, check.units)
		}
		if check.units > verdict.units {
			verdict.units = check.units
		}
	}
	return verdict
}

// findings are what lies along a ray.
type findings struct {
	firm  *scenes.Hit // a hit that every right tracer would have preferred to the answer
	near  bool        // a right tracer may hit something
	atEnd bool        // and it lies at an end of the interval
}

func search(o *oracle.Oracle, r oracle.Ray, got scenes.Hit, anyHit bool) (f findings) {
	blocked, limit := anyHit && got.Found(), r.TMax
	if got.Found() && !anyHit {
		limit = min(limit, float64(got.T))
	}
	o.Search(&r, limit, func(m *oracle.Meeting) bool {
		tolerance, s := scenes.Tolerance*m.Unit, slack(&r, m)
		if m.Inside < -tolerance || !admitted(m) || m.T < r.TMin-s || m.T > r.TMax+s {
			return true
		}
		f.near, f.atEnd = true, f.atEnd || m.T <= r.TMin+s || m.T >= r.TMax-s
		if !blocked && m.Accepted && m.Inside > tolerance && m.T > r.TMin+s && m.T < limit-s {
			firm := m.Hit
			f.firm = &firm
		}
		return !blocked && f.firm == nil
	})
	return f
}
