package geom

// Affine maps p to X*p.X + Y*p.Y + Z*p.Z + T.
type Affine struct{ X, Y, Z, T Vec }

// Identity returns the map that changes nothing.
func Identity() Affine { return Scaling(Vec{1, 1, 1}) }

// Scaling returns the map that scales each axis.
func Scaling(s Vec) Affine { return Affine{X: Vec{X: s.X}, Y: Vec{Y: s.Y}, Z: Vec{Z: s.Z}} }

// Translation returns the map that adds t.
func Translation(t Vec) Affine {
	m := Identity()
	m.T = t
	return m
}

// Rotation returns the turn by an angle in radians about a unit axis.
func Rotation(axis Vec, angle float64) Affine {
	sin, cos := SinCos(Mul(angle, 0.5))
	return Quaternion(axis.Scale(sin), cos)
}

// Quaternion returns the rotation that the unit quaternion (v, w) stands for.
func Quaternion(v Vec, w float64) Affine {
	turn := func(p Vec) Vec { return p.Along(v.Cross(v.Cross(p).Along(p, w)), 2) }
	return Affine{X: turn(Vec{X: 1}), Y: turn(Vec{Y: 1}), Z: turn(Vec{Z: 1})}
}

// Direction applies the map without its translation.
func (m *Affine) Direction(d Vec) Vec {
	return Vec{
		float64(m.X.X*d.X) + float64(m.Y.X*d.Y) + float64(m.Z.X*d.Z),
		float64(m.X.Y*d.X) + float64(m.Y.Y*d.Y) + float64(m.Z.Y*d.Z),
		float64(m.X.Z*d.X) + float64(m.Y.Z*d.Y) + float64(m.Z.Z*d.Z),
	}
}

// Point applies the map.
func (m *Affine) Point(p Vec) Vec { return m.Direction(p).Add(m.T) }

// Box returns the bounds of a mapped box.
func (m *Affine) Box(b Box) Box {
	abs := m.abs()
	centre, half := m.Point(b.Centre()), abs.Direction(b.Size().Scale(0.5))
	return Box{centre.Sub(half), centre.Add(half)}
}

// Mul returns the map that applies n, then m.
func (m Affine) Mul(n Affine) Affine {
	return Affine{m.Direction(n.X), m.Direction(n.Y), m.Direction(n.Z), m.Point(n.T)}
}

// Det returns the determinant, which is negative for a mirror.
func (m *Affine) Det() float64 { return m.X.Dot(m.Y.Cross(m.Z)) }

// Inverse returns the inverse map. That of a singular map is not finite.
func (m *Affine) Inverse() Affine {
	s := 1 / m.Det()
	a, b, c := m.Y.Cross(m.Z).Scale(s), m.Z.Cross(m.X).Scale(s), m.X.Cross(m.Y).Scale(s)
	inv := Affine{X: Vec{a.X, b.X, c.X}, Y: Vec{a.Y, b.Y, c.Y}, Z: Vec{a.Z, b.Z, c.Z}}
	inv.T = inv.Direction(m.T).Scale(-1)
	return inv
}

// Finite reports whether every entry fits a float32.
func (m *Affine) Finite() bool { return m.X.Finite() && m.Y.Finite() && m.Z.Finite() && m.T.Finite() }

// Condition says by how much a trip to object space and back magnifies
// rounding error. It is Skeel's number, the norm of |M||M⁻¹|, scaled so that
// any scaling followed by a rotation gives 1; only shear raises it.
func (m *Affine) Condition() float64 {
	inv := m.Inverse()
	forth, back := m.abs(), inv.abs()
	return max(1, forth.Direction(back.Direction(Vec{1, 1, 1})).MaxAbs()/3)
}

func (m *Affine) abs() Affine { return Affine{X: m.X.Abs(), Y: m.Y.Abs(), Z: m.Z.Abs()} }

// Triangle returns a mapped triangle.
func (m *Affine) Triangle(t *Triangle) Triangle {
	return Triangle{m.Point(t.A), m.Point(t.B), m.Point(t.C)}
}
