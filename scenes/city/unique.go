package city

import "example.com/rtbench/scenes/geom"

// building is a square tower with windows on the sides that face a street.
type building struct {
	frame                 geom.Affine
	floors, bays, streets int
	width                 float64
}

func (b *building) height() float64 { return mul(storey, float64(b.floors)) }

// facade returns the frame at the foot of a side, facing out.
func (b *building) facade(side int) geom.Affine {
	return geom.Rotation(up, quarters(side)).Mul(geom.Translation(v(0, 0, mul(b.width, 0.5))))
}

// bay returns the x of a column of windows.
func (b *building) bay(i int) float64 { return mul(fraction(2*i+1, 2*b.bays)-0.5, b.width) }

func (b building) model(m *mesh) {
	half, h, cell := mul(b.width, 0.5), b.height(), mul(b.width, fraction(1, 2*b.bays))
	opening, sill, depth := mul(cell, m.Range(0.4, 0.7)), m.Range(0.5, 1.1), m.Range(-0.45, -0.2)
	for side := range 4 {
		m.within(b.facade(side), func() {
			if side >= b.streets {
				m.quad(v(-half, 0, 0), v(half, 0, 0), v(half, h, 0), v(-half, h, 0))
				return
			}
			for i := range b.floors * b.bays {
				m.window(v(b.bay(i%b.bays), mul(storey, float64(i/b.bays)), 0), cell, opening, sill, depth)
			}
		})
	}
	m.geometry()
	for floor := 1; floor < b.floors; floor += 1 + m.Intn(3) {
		m.box(v(0, mul(storey, float64(floor))-0.1, 0), v(b.width+0.3, 0.2, b.width+0.3))
	}
	m.box(v(0, h-0.3, 0), v(b.width+0.8, 0.3, b.width+0.8))
	m.box(v(m.Range(-3, 3), h, m.Range(-3, 3)), v(m.Range(3, 6), m.Range(2, 4), m.Range(3, 6)))
	m.rod(v(half-0.3, 0, half+0.1), v(half-0.3, h, half+0.1), 8, 0.07)
}

// window models one storey of one bay, whose foot is at p: wall, recess, pane and bar.
func (m *mesh) window(p geom.Vec, cell, opening, sill, depth float64) {
	rings := [3][4]float64{{cell, 0, storey, 0}, {opening, sill, storey - 0.6, 0}, {opening, sill, storey - 0.6, depth}}
	m.sheet(4, 2, true, func(i, j int) geom.Vec {
		r := rings[j]
		return p.Add(v([4]float64{-r[0], r[0], r[0], -r[0]}[i], r[1+i/2], r[3]))
	})
	last := uint32(len(m.vertices))
	m.face(last-4, last-3, last-2, last-1)
	m.box(p.Add(v(0, sill, depth)), v(0.08, storey-0.6-sill, 0.1))
}

// ground models a block's uneven road, its pavement and its kerbstones.
func ground(m *mesh) {
	const cells, stones = 16, 12
	m.sheet(cells, cells, false, func(i, j int) geom.Vec {
		p := v(fraction(i, cells)-0.5, 0, 0.5-fraction(j, cells)).Scale(pitch)
		if i%cells != 0 && j%cells != 0 {
			p.Y = m.Range(-0.03, 0.03)
		}
		return p
	})
	m.geometry()
	m.box(v(0, -0.1, 0), v(2*kerb, kerbHeight+0.1, 2*kerb))
	for i := range 4 * stones {
		m.within(geom.Rotation(up, quarters(i/stones)), func() {
			m.box(v(mul(fraction(2*(i%stones)+1, stones)-1, kerb), -0.1, kerb), v(2*kerb/stones-0.04, m.Range(0.27, 0.3), 0.3))
		})
	}
}

// sign models a neon sign that sticks out from a wall.
func sign(m *mesh) {
	glyphs, reach := 3+m.Intn(3), m.Range(1.1, 1.7)
	h := mul(0.8, float64(glyphs))
	m.box(v(0, 0, reach), v(0.15, h, 0.9))
	m.rod(v(0, 0.2, 0), v(0, 0.2, reach), 6, 0.04)
	m.rod(v(0, h+0.6, 0), v(0, h-0.1, reach), 6, 0.04)
	m.geometry()
	for i := range 4 * glyphs {
		x, y := [2]float64{-0.12, 0.12}[i%2], mul(0.8, float64(i/4))
		point := func() geom.Vec { return v(x, y+m.Range(0.1, 0.7), reach+m.Range(-0.35, 0.35)) }
		m.tube(5, 6, 0.025, 0.025, bend(point(), point(), v(0, m.Range(-0.15, 0.15), m.Range(-0.15, 0.15))))
	}
}

// cables models wires that sag across a street: long, thin and oblique.
func cables(m *mesh) {
	const span = pitch/2 - lot*1.5 + 0.8
	skew := m.Range(-7, 7)
	for range 4 + m.Intn(3) {
		a, b := v(skew+m.Range(-1, 1), m.Range(-0.6, 0.6), -span), v(m.Range(-1, 1)-skew, m.Range(-0.6, 0.6), span)
		m.tube(4, 24, 0.02, 0.02, bend(a, b, v(0, m.Range(-1.6, -0.5), 0)))
	}
}
