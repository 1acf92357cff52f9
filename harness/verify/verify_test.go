package verify

import (
	"errors"
	"testing"

	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
)

// Instances 0 and 1 are one unit square at z = 0, instance 2 is at z = -1, and
// instance 3, at z = 1, has mask 2. Rays run down from z = 4, so a unit is 2⁻²¹.
func squares() *oracle.Oracle {
	t := hard.Of([]scenes.Geometry{hard.Grid(1)}, geom.Identity(), geom.Identity(), geom.Translation(geom.V(0, 0, -1)), geom.Translation(geom.V(0, 0, 1)))
	t.Instances[3].Mask = 2
	return oracle.New(t)
}

const unit = 0x1p-21

func down(x, tmax float32) scenes.Ray {
	return scenes.Ray{Origin: [3]float32{x, 0.25, 4}, Direction: [3]float32{0, 0, -1}, TMax: tmax}
}

func TestClasses(t *testing.T) {
	o := squares()
	at := func(x, t float32, instance uint32) scenes.Hit {
		return scenes.Hit{T: t, U: x - 0.25, V: 0.25, Instance: instance}
	}
	miss, blocked := scenes.Miss(), scenes.Miss()
	blocked.T = 0
	for name, c := range map[string]struct {
		ray   scenes.Ray
		flags scenes.RayFlags
		got   scenes.Hit
		want  Class
	}{
		"right":                      {down(0.75, 9), 0, at(0.75, 4, 0), Exact},
		"right miss":                 {down(2, 9), 0, miss, Exact},
		"t off by 30 units":          {down(0.75, 9), 0, at(0.75, 4+30*unit, 0), Exact},
		"t off by 34 units":          {down(0.75, 9), 0, at(0.75, 4+34*unit, 0), Wrong},
		"u off by 34 units":          {down(0.75, 9), 0, at(0.75+34*unit, 4, 0), Wrong},
		"the twin":                   {down(0.75, 9), 0, at(0.75, 4, 1), Tie},
		"the one behind":             {down(0.75, 9), 0, at(0.75, 5, 2), Wrong},
		"the masked one":             {down(0.75, 9), 0, at(0.75, 3, 3), Wrong},
		"no such instance":           {down(0.75, 9), 0, at(0.75, 4, 4), Wrong},
		"missed 30 units inside":     {down(1-30*unit, 9), 0, miss, Edge},
		"missed 34 units inside":     {down(1-34*unit, 9), 0, miss, Wrong},
		"hit 30 units outside":       {down(1+30*unit, 9), 0, at(1+30*unit, 4, 0), Edge},
		"hit 34 units outside":       {down(1+34*unit, 9), 0, at(1+34*unit, 4, 0), Wrong},
		"missed just before tmax":    {down(0.75, 4+30*unit), 0, miss, IntervalEnd},
		"hit at tmax":                {down(0.75, 4), 0, at(0.75, 4, 0), IntervalEnd},
		"hit well past tmax":         {down(0.75, 3.9), 0, at(0.75, 4, 0), Wrong},
		"a culled front":             {down(0.75, 9), scenes.CullFrontFacing, at(0.75, 4, 0), Wrong},
		"a front, with backs culled": {down(0.75, 9), scenes.CullBackFacing, at(0.75, 4, 0), Exact},
		"blocked":                    {down(0.75, 9), scenes.TerminateOnFirstHit, blocked, Exact},
		"blocked by a later hit":     {down(0.75, 9), scenes.TerminateOnFirstHit, at(0.75, 5, 2), Exact},
		"blocked by nothing":         {down(2, 9), scenes.TerminateOnFirstHit, blocked, Wrong},
		"blocked at an edge":         {down(1+30*unit, 9), scenes.TerminateOnFirstHit, blocked, Edge},
		"wrongly clear":              {down(0.75, 9), scenes.TerminateOnFirstHit, miss, Wrong},
		"all zeros":                  {down(2, 9), 0, scenes.Hit{}, Wrong},
		"invalid and missed":         {down(0.75, -1), 0, miss, Invalid},
		"invalid and hit":            {down(0.75, -1), 0, at(0.75, 4, 0), Wrong},
	} {
		set := &scenes.RaySet{Rays: []scenes.Ray{c.ray}, Controls: []scenes.Control{scenes.NewControl(c.flags, 1)}}
		if v, classes := Judge(o, set, []scenes.Hit{c.got}, []scenes.Hit{o.Closest(&c.ray, set.Controls[0])}); classes[0] != c.want || v.Rays() != 1 {
			t.Errorf("%s: class %d, want %d: %+v", name, classes[0], c.want, v)
		}
	}
}

func TestAuditCatchesAWrongReference(t *testing.T) {
	set := &scenes.RaySet{Rays: []scenes.Ray{down(2, 9), down(0.75, 9)}, Controls: []scenes.Control{1}}
	var e *ReferenceError
	if err := Audit(squares(), set, []scenes.Hit{scenes.Miss(), scenes.Miss()}); !errors.As(err, &e) || e.Ray != 1 {
		t.Error(err)
	}
}

func TestHistogram(t *testing.T) {
	for units, want := range map[float64]int{0: 0, 1: 0, 1.01: 1, 3: 2, 32: 5, 32.1: 6, 1e300: 6} {
		if got := bucket(units); got != want {
			t.Errorf("%v units are in bucket %d, want %d", units, got, want)
		}
	}
}
