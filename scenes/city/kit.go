package city

import (
	"math"

	"example.com/rtbench/scenes/geom"
)

// kind is a family of kit parts. Each BLAS of a family is modelled afresh.
type kind struct {
	name  string
	model func(*mesh)
	site  site
	turn  float64 // the most that an instance is turned, in radians
	lean  float64 // the most that it is tilted
	vary  float64 // the most that each axis is scaled, as a fraction
}

// kinds are dealt to the kit's BLASes in turn, so repeats make a kind more common.
var kinds = func() []kind {
	balcony := kind{"balcony", balcony, wall, 0, 0, 0.06}
	cooler := kind{"cooler", cooler, wall, 0.04, 0.03, 0.15}
	tree := kind{"tree", tree, verge, math.Pi, 0.08, 0.25}
	return []kind{
		balcony, tree, cooler,
		{"car", car, lane, 0.05, 0, 0.05},
		{"bush", bush, pavement, math.Pi, 0.1, 0.35},
		{"awning", awning, shop, 0, 0.02, 0.1},
		{"lamp", lamp, post, 0.1, 0.02, 0.03},
		balcony,
		{"tank", tank, roof, math.Pi, 0, 0.3},
		{"clutter", clutter, pavement, math.Pi, 0.04, 0.2},
		cooler,
		{"ivy", ivy, wall, 0, 0.3, 0.3},
		{"bench", bench, pavement, 0.15, 0, 0.08},
	}
}()

// kit returns parts with the given numbers of instances.
func (t *town) kit(counts []int) []part {
	parts := make([]part, len(counts))
	for i, count := range counts {
		k := kinds[i%len(kinds)]
		parts[i] = part{name: k.name, model: k.model}
		either := func(most float64) float64 { return t.Range(-most, most) }
		for range count {
			place := t.take(k.site).Mul(stand(v(either(0.1), 0, 0), either(k.turn))).Mul(geom.Rotation(v(0, 0, 1), either(k.lean)))
			parts[i].places = append(parts[i].places, place.Mul(geom.Scaling(v(1+either(k.vary), 1+either(k.vary), 1+either(k.vary)))))
		}
	}
	return parts
}

func balcony(m *mesh) {
	half, depth, bars := m.Range(1.1, 1.4), m.Range(0.9, 1.3), 5+m.Intn(3)
	m.box(v(0, 0.2, mul(depth, 0.5)), v(half+half, 0.15, depth))
	m.geometry()
	corners := [4]geom.Vec{v(-half, 0.35, 0), v(-half, 0.35, depth), v(half, 0.35, depth), v(half, 0.35, 0)}
	for side := range 3 {
		a, b, n := corners[side], corners[side+1], bars*(1+side%2)
		m.rod(a.Add(up), b.Add(up), 6, 0.035)
		for i := range n {
			m.lathe(a.Lerp(b, fraction(i, n)), 5, 0.015, 0, 0.04, 0.25, 0.015, 0.5, 0.02, 0.8, 0.015, 1)
		}
	}
}

func cooler(m *mesh) {
	m.box(v(0, 0.1, 0.25), v(1, 0.7, 0.5))
	for i := range 10 {
		m.box(v(-0.32, 0.15+mul(0.06, float64(i)), 0.51), v(0.25, 0.02, 0.04))
	}
	for ring := range 4 {
		m.tube(4, 20, 0.008, 0.008, func(s float64) geom.Vec {
			sin, cos := geom.SinCos(mul(2*math.Pi, s))
			return v(0.16, 0.45, 0.53).Along(v(sin, cos, 0), mul(0.07, float64(ring+1)))
		})
	}
	m.tube(6, 12, 0.025, 0.025, bend(v(0.5, 0.3, 0.1), v(m.Range(0.6, 1.2), m.Range(-2, -1), 0.03), v(0.3, 0.2, 0.1)))
}

func tree(m *mesh) {
	fork := v(m.Range(-0.3, 0.3), m.Range(2.4, 3.2), m.Range(-0.3, 0.3))
	m.tube(8, 4, 0.2, 0.12, bend(geom.Vec{}, fork, v(0.1, 0, 0.05)))
	var tips [6]geom.Vec
	for i := range tips {
		tips[i] = fork.Add(v(0, 1.8, 0)).Along(m.Sphere(), 1.4)
		m.tube(5, 3, 0.09, 0.02, bend(fork, tips[i], v(0, -0.25, 0)))
	}
	m.geometry()
	for _, tip := range tips {
		m.leaves(tip, v(1.1, 0.9, 1.1), 130, 0.2)
	}
}

func bush(m *mesh) {
	m.lathe(geom.Vec{}, 12, 0.3, 0, 0.42, 0.45, 0.36, 0.45, 0.01, 0.4)
	m.geometry()
	m.leaves(v(0, 0.9, 0), v(0.55, m.Range(0.4, 0.7), 0.55), 400, 0.09)
}

func ivy(m *mesh) {
	for range 4 {
		m.leaves(v(m.Range(-1.2, 1.2), m.Range(-1, 1), 0.12), v(0.6, 1.1, 0.12), 120, 0.11)
	}
}

func car(m *mesh) {
	const sides, rings = 16, 20
	length, cabin := m.Range(3.9, 4.8), m.Range(0.45, 0.7)
	m.sheet(sides, rings, true, func(i, j int) geom.Vec {
		sin, cos := turn(i, sides)
		s := fraction(j, rings)
		girth := min(1, 0.02+mul(14, min(s, 1-s)))
		square := func(x float64) float64 { return max(-1, min(1, mul(1.35, x))) }
		p := v(mul(length, s-0.5), 0.58+mul(0.34*girth, square(cos)), mul(0.88*girth, square(sin)))
		if cos > 0.6 {
			p.Y += mul(cabin, max(0, min(1, mul(7, min(s-0.15, 0.72-s)))))
		}
		return p
	})
	m.geometry()
	for i := range 4 {
		hub := v(mul(length, [2]float64{-0.3, 0.3}[i%2]), 0.33, [2]float64{-0.92, 0.7}[i/2])
		m.within(geom.Translation(hub).Mul(geom.Rotation(v(1, 0, 0), quarters(1))), func() {
			m.lathe(geom.Vec{}, 12, 0.01, 0.04, 0.26, 0, 0.33, 0.04, 0.33, 0.18, 0.26, 0.22, 0.01, 0.18)
		})
	}
}

func awning(m *mesh) {
	const folds = 32
	half, reach := m.Range(1.2, 1.6), m.Range(1.2, 2)
	m.sheet(folds, 10, false, func(i, j int) geom.Vec {
		s := 1 - fraction(j, 10)
		return v(mul(half, fraction(2*i, folds)-1), mul(-0.7*s, s)+mul(0.04, float64(i%2)), mul(reach, s))
	})
	for _, x := range []float64{-half, half} {
		m.rod(v(x, -1.1, 0), v(x, -0.7, reach), 6, 0.02)
	}
}

func lamp(m *mesh) {
	h := m.Range(5, 6.5)
	m.lathe(geom.Vec{}, 14, 0.2, 0, 0.2, 0.3, 0.13, 0.4, 0.12, 1.1, 0.15, 1.15, 0.08, 1.25, 0.05, h)
	head := v(0, h+0.5, m.Range(1.4, 2.2))
	m.tube(8, 16, 0.05, 0.035, bend(v(0, h, 0), head, v(0, 0.5, -0.3)))
	m.geometry()
	m.lathe(head, 20, 0.01, -0.4, 0.14, -0.36, 0.2, -0.25, 0.36, -0.24, 0.3, -0.12, 0.15, -0.03, 0.01, 0)
}

func tank(m *mesh) {
	r := m.Range(1, 1.5)
	m.lathe(geom.Vec{}, 32, 0.01, 2, r, 2, r, 2.7, r+0.05, 2.75, r, 2.8, r, 3.6, r+0.05, 3.65, r, 3.7, r, 4.4, r+0.15, 4.4, 0.01, 5.2)
	leg := func(i int, y float64) geom.Vec {
		sin, cos := turn(i, 6)
		return v(sin, 0, cos).Scale(r).Along(up, y)
	}
	for i := range 6 {
		m.rod(leg(i, 0), leg(i, 2), 6, 0.06)
		m.rod(leg(i, 0), leg(i+1, 2), 4, 0.025)
		m.rod(leg(i+1, 0), leg(i, 2), 4, 0.025)
	}
	m.rod(v(0, 5, 0), v(0.2, m.Range(7, 10), 0), 4, 0.03)
}

func clutter(m *mesh) {
	m.lathe(geom.Vec{}, 18, 0.26, 0, 0.3, 0.3, 0.32, 0.33, 0.3, 0.36, 0.32, 0.85, 0.35, 0.87, 0.3, 0.95, 0.01, 1)
	for range 3 {
		m.box(v(m.Range(-0.8, 0.8), 0, m.Range(-0.6, 0.6)), v(m.Range(0.3, 0.6), m.Range(0.2, 0.6), m.Range(0.3, 0.6)))
		bag := v(m.Range(-0.8, 0.8), 0.25, m.Range(-0.6, 0.6))
		m.sheet(12, 8, true, func(i, j int) geom.Vec {
			sin, cos := turn(i, 12)
			girth, y := turn(2*j+1, 36)
			return bag.Along(v(mul(sin, girth), -y, mul(cos, girth)), m.Range(0.26, 0.32))
		})
	}
}

func bench(m *mesh) {
	seat := bend(v(0, 0.42, 0.3), v(0, 0.95, -0.3), v(0, -0.24, -0.2))
	for i := range 12 {
		m.box(seat(fraction(i, 11)), v(1.7, 0.03, 0.05))
	}
	for _, x := range []float64{-0.75, 0.75} {
		m.tube(8, 12, 0.025, 0.025, func(s float64) geom.Vec { return seat(s).Add(v(x, -0.02, 0)) })
		m.tube(8, 12, 0.025, 0.025, bend(v(x, 0, 0.32), v(x, 0, -0.32), v(0, 0.65, 0)))
	}
}
