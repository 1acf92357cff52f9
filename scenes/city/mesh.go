package city

import (
	"math"
	"slices"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

var (
	v   = geom.V
	mul = geom.Mul
	up  = v(0, 1, 0)
)

// mesh models one BLAS after another. Shapes face outwards and are placed by at.
type mesh struct {
	geom.Rand
	at         geom.Affine
	vertices   [][3]float32
	triangles  [][3]uint32
	geometries []scenes.Geometry
}

func (m *mesh) begin(r geom.Rand) { m.Rand, m.at, m.geometries = r, geom.Identity(), nil }

// geometry ends the current geometry, as a change of material would.
func (m *mesh) geometry() {
	if len(m.triangles) > 0 {
		m.geometries = append(m.geometries, scenes.Geometry{Vertices: slices.Clone(m.vertices), Triangles: slices.Clone(m.triangles)})
	}
	m.vertices, m.triangles = m.vertices[:0], m.triangles[:0]
}

func (m *mesh) finish(name string) *scenes.BLAS {
	m.geometry()
	return &scenes.BLAS{Name: name, Geometries: m.geometries}
}

// within models in a frame relative to the current one.
func (m *mesh) within(frame geom.Affine, model func()) {
	outer := m.at
	m.at = outer.Mul(frame)
	model()
	m.at = outer
}

func (m *mesh) vertex(p geom.Vec) uint32 {
	m.vertices = append(m.vertices, m.at.Point(p).Narrow())
	return uint32(len(m.vertices) - 1)
}

func (m *mesh) face(a, b, c, d uint32) {
	m.triangles = append(m.triangles, [3]uint32{a, b, c}, [3]uint32{a, c, d})
}

func (m *mesh) quad(a, b, c, d geom.Vec) { m.face(m.vertex(a), m.vertex(b), m.vertex(c), m.vertex(d)) }

// box models the box with its base centred on p.
func (m *mesh) box(p, size geom.Vec) {
	first := uint32(len(m.vertices))
	for i := range 8 {
		m.vertex(p.Add(v(mul(size.X, float64(i&1)-0.5), mul(size.Y, float64(i>>1&1)), mul(size.Z, float64(i>>2)-0.5))))
	}
	for _, f := range [6][4]uint32{{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}} {
		m.face(first+f[0], first+f[1], first+f[2], first+f[3])
	}
}

// sheet models a grid of columns by rows quads. If it wraps, its last column
// joins its first.
func (m *mesh) sheet(columns, rows int, wraps bool, point func(i, j int) geom.Vec) {
	first, stride := len(m.vertices), columns+1
	if wraps {
		stride = columns
	}
	for j := range rows + 1 {
		for i := range stride {
			m.vertex(point(i, j))
		}
	}
	at := func(i, j int) uint32 { return uint32(first + j*stride + i%stride) }
	for j := range rows {
		for i := range columns {
			m.face(at(i, j), at(i+1, j), at(i+1, j+1), at(i, j+1))
		}
	}
}

func fraction(i, n int) float64 { return float64(float64(i) / float64(n)) }

func turn(i, n int) (sin, cos float64) { return geom.SinCos(mul(2*math.Pi, fraction(i, n))) }

// lathe spins a rising profile of (radius, height) pairs about the y axis at p.
func (m *mesh) lathe(p geom.Vec, sides int, profile ...float64) {
	m.sheet(sides, len(profile)/2-1, true, func(i, j int) geom.Vec {
		sin, cos := turn(i, sides)
		return p.Along(v(sin, 0, cos), profile[2*j]).Along(up, profile[2*j+1])
	})
}

// tube sweeps a circle along a path from s = 0 to 1, while its radius goes from r0 to r1.
func (m *mesh) tube(sides, segments int, r0, r1 float64, path func(s float64) geom.Vec) {
	var centre, x, y geom.Vec
	m.sheet(sides, segments, true, func(i, j int) geom.Vec {
		s := fraction(j, segments)
		if i == 0 {
			centre = path(s)
			along := path(s + 0.01).Sub(centre).Unit()
			if j == 0 {
				x, _ = along.Basis()
			}
			y = along.Cross(x).Unit()
			x = y.Cross(along)
		}
		sin, cos := turn(i, sides)
		return centre.Along(x.Scale(cos).Along(y, sin), r0+mul(r1-r0, s))
	})
}

// rod models a straight tube.
func (m *mesh) rod(a, b geom.Vec, sides int, radius float64) {
	m.tube(sides, 1, radius, radius, func(s float64) geom.Vec { return a.Lerp(b, s) })
}

// bend returns the path from a to b that is pushed aside by bulge half-way.
func bend(a, b, bulge geom.Vec) func(float64) geom.Vec {
	return func(s float64) geom.Vec { return a.Lerp(b, s).Along(bulge, mul(4*s, 1-s)) }
}

// leaves scatters small quads through an ellipsoid, more of them near its surface.
func (m *mesh) leaves(centre, radii geom.Vec, count int, size float64) {
	shape := geom.Scaling(radii)
	for range count {
		p := centre.Along(shape.Direction(m.Sphere()), math.Sqrt(m.Range(0.1, 1)))
		a, b := m.Sphere().Basis()
		m.quad(p.Along(a, size), p.Along(b, mul(0.6, size)), p.Along(a, -size), p.Along(b, mul(-0.6, size)))
	}
}

// stand returns the frame at p that is turned about the y axis.
func stand(p geom.Vec, angle float64) geom.Affine {
	return geom.Translation(p).Mul(geom.Rotation(up, angle))
}

// quarters returns n right angles.
func quarters(n int) float64 { return mul(math.Pi/2, float64(n)) }
