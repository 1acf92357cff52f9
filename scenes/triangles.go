package scenes

import (
	"slices"

	"example.com/rtbench/scenes/geom"
)

// Vertex returns vertex i in its BLAS's space, as every back end sees it.
func (g *Geometry) Vertex(i uint32) [3]float32 {
	if g.Transform == nil {
		return g.Vertices[i]
	}
	return g.transformed(i)
}

func (g *Geometry) transformed(i uint32) [3]float32 {
	m := g.Transform.Affine()
	return m.Point(geom.Widen(g.Vertices[i])).Narrow()
}

// Triangle returns triangle i in its BLAS's space.
func (g *Geometry) Triangle(i int) geom.Triangle {
	t := &g.Triangles[i]
	if g.Transform != nil {
		return geom.Triangle{A: geom.Widen(g.transformed(t[0])), B: geom.Widen(g.transformed(t[1])), C: geom.Widen(g.transformed(t[2]))}
	}
	return geom.Triangle{A: widen(&g.Vertices[t[0]]), B: widen(&g.Vertices[t[1]]), C: widen(&g.Vertices[t[2]])}
}

// widen is geom.Widen without the copy of the array that passing it costs.
func widen(p *[3]float32) geom.Vec { return geom.V(float64(p[0]), float64(p[1]), float64(p[2])) }

// Solid reports whether a triangle with these corners can be hit: they are
// finite and not on one line.
func Solid(a, b, c *[3]float32) bool {
	p := widen(a)
	return geom.Spans(widen(b).Sub(p), widen(c).Sub(p))
}

// Solid reports whether triangle i can be hit.
func (g *Geometry) Solid(i int) bool {
	if t := &g.Triangles[i]; g.Transform == nil {
		return Solid(&g.Vertices[t[0]], &g.Vertices[t[1]], &g.Vertices[t[2]])
	}
	t := g.Triangle(i)
	return t.Solid()
}

// Defined returns the geometries in a form that every driver handles, with ids
// unchanged. Transforms are applied, every vertex is finite, and a triangle that
// cannot be hit is a point. (Rounding in a tracer can give a line an area, and
// lavapipe 26.2 loses the neighbours of a triangle that a NaN makes inactive.)
// It shares what it leaves alone.
func (b *BLAS) Defined() []Geometry {
	out := make([]Geometry, len(b.Geometries))
	for i := range out {
		g := &b.Geometries[i]
		if i > 0 && g.SharesVertices(&b.Geometries[i-1]) {
			out[i].Vertices = out[i-1].Vertices
		} else {
			out[i].Vertices = g.definedVertices()
		}
		out[i].Triangles, out[i].NonOpaque = g.Triangles, g.NonOpaque
		for j := range g.Triangles {
			if g.Solid(j) {
				continue
			}
			if &out[i].Triangles[0] == &g.Triangles[0] {
				out[i].Triangles = slices.Clone(g.Triangles)
			}
			out[i].Triangles[j] = [3]uint32{g.Triangles[j][0], g.Triangles[j][0], g.Triangles[j][0]}
		}
	}
	return out
}

func notFinite(p [3]float32) bool { return MaxMagnitude(&p) >= infinity }

// definedVertices moves each vertex that is not finite onto the last one that
// is, where it does not enlarge the BLAS.
func (g *Geometry) definedVertices() [][3]float32 {
	if g.Transform == nil && !slices.ContainsFunc(g.Vertices, notFinite) {
		return g.Vertices
	}
	out := make([][3]float32, len(g.Vertices))
	var last [3]float32
	for i := range out {
		if out[i] = g.Vertex(uint32(i)); !notFinite(out[i]) {
			last = out[i]
		}
	}
	for i := range out {
		if notFinite(out[i]) {
			out[i] = last
		}
		last = out[i]
	}
	return out
}

// Lookup returns the instance and geometry that a hit names, or nils if any of
// its ids is out of range.
func (t *TLAS) Lookup(h *Hit) (*Instance, *Geometry) {
	if int(h.Instance) >= len(t.Instances) {
		return nil, nil
	}
	in := &t.Instances[h.Instance]
	geometries := t.BLASes[in.BLAS].Geometries
	if int(h.Geometry) >= len(geometries) || int(h.Primitive) >= len(geometries[h.Geometry].Triangles) {
		return nil, nil
	}
	return in, &geometries[h.Geometry]
}

// FetchSize is the most hits that Fetch takes.
const FetchSize = 64

// Fetch sets out[i] to the triangle that hits[i] names, in its BLAS's space, or
// to a point if there is none. It follows each link for all the hits before the
// next, so that their cache misses overlap.
func (t *TLAS) Fetch(hits []Hit, out *[FetchSize]geom.Triangle) {
	var geometries [FetchSize]*Geometry
	var corners [FetchSize][3]uint32
	for i := range hits {
		_, geometries[i] = t.Lookup(&hits[i])
	}
	for i, g := range geometries[:len(hits)] {
		if g != nil {
			corners[i] = g.Triangles[hits[i].Primitive]
		}
	}
	for i, g := range geometries[:len(hits)] {
		switch c, o := &corners[i], &out[i]; {
		case g == nil:
			*o = geom.Triangle{}
		case g.Transform != nil:
			*o = g.Triangle(int(hits[i].Primitive))
		default:
			o.A, o.B, o.C = widen(&g.Vertices[c[0]]), widen(&g.Vertices[c[1]]), widen(&g.Vertices[c[2]])
		}
	}
}

// Unit is the float32 resolution of the coordinates involved when a ray from
// origin meets a world-space triangle of an instance with this translation.
// Tolerances and offsets are multiples of it.
func Unit(origin geom.Vec, world *geom.Triangle, translation geom.Vec) float64 {
	return geom.Mul(0x1p-23, geom.V(origin.MaxAbs(), world.MaxAbs(), translation.MaxAbs()).MaxAbs())
}

// Tolerance is K, the error in units that a right answer may have.
const Tolerance = 32

// SharesVertices reports whether two geometries index one array of vertices
// under one transform, as the parts of a mesh often do.
func (g *Geometry) SharesVertices(h *Geometry) bool {
	return len(g.Vertices) == len(h.Vertices) && g.Transform == h.Transform && (len(g.Vertices) == 0 || &g.Vertices[0] == &h.Vertices[0])
}

// FlatIDs numbers a BLAS's triangles through all its geometries. Entry g is
// the flat id of geometry g's first triangle; the last entry is their count.
type FlatIDs []uint32

// FlatIDs returns the numbering of the BLAS's triangles.
func (b *BLAS) FlatIDs() FlatIDs {
	starts := make(FlatIDs, len(b.Geometries)+1)
	for i := range b.Geometries {
		starts[i+1] = starts[i] + uint32(len(b.Geometries[i].Triangles))
	}
	return starts
}

// Split returns the geometry and primitive of a flat id.
func (f FlatIDs) Split(id uint32) (geometry, primitive uint32) {
	g := 0
	for n := len(f) - 1; n > 1; n -= n / 2 {
		g += n / 2 & int((int64(f[g+n/2])-int64(id)-1)>>63) // no branch: ids of successive rays are unrelated
	}
	return uint32(g), id - f[g]
}
