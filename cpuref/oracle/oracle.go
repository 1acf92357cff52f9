// Package oracle answers questions about rays in float64. It is slow and plain,
// and shares no builder or kernel with the tracers that it judges.
package oracle

import (
	"sync"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// Oracle holds a scene. It is safe for concurrent use.
type Oracle struct {
	TLAS       *scenes.TLAS
	placements []placement
	top        func() *tree
	bottom     []func() *tree // built when a ray first reaches them
	ids        []scenes.FlatIDs
}

type placement struct {
	geom.Affine
	condition float64 // 0 if the instance is inactive
}

// New returns an oracle that skips triangles far from a ray.
func New(tlas *scenes.TLAS) *Oracle { return build(tlas, newTree) }

// BruteForce returns an oracle that tests every triangle of every instance.
func BruteForce(tlas *scenes.TLAS) *Oracle { return build(tlas, newList) }

func build(tlas *scenes.TLAS, index func(n int, bounds func(int) geom.Box) *tree) *Oracle {
	o := &Oracle{TLAS: tlas, placements: make([]placement, len(tlas.Instances))}
	for i := range tlas.Instances {
		if in := &tlas.Instances[i]; in.Active() {
			m := in.Transform.Affine()
			o.placements[i] = placement{m, m.Condition()}
		}
	}
	for _, b := range tlas.BLASes {
		ids := b.FlatIDs()
		o.ids = append(o.ids, ids)
		o.bottom = append(o.bottom, sync.OnceValue(func() *tree {
			return index(b.TriangleCount(), func(id int) geom.Box {
				g, p := ids.Split(uint32(id))
				box := geom.NoBox()
				if geometry := &b.Geometries[g]; geometry.Solid(int(p)) {
					t := geometry.Triangle(int(p))
					box.Add(t.A)
					box.Add(t.B)
					box.Add(t.C)
				}
				return box
			})
		}))
	}
	o.top = sync.OnceValue(func() *tree {
		local := make([]geom.Box, len(tlas.BLASes))
		parallel.Each(len(local), 1, func(i int) { local[i] = tlas.BLASes[i].Bounds() })
		return index(len(tlas.Instances), func(i int) geom.Box {
			p, box := &o.placements[i], local[tlas.Instances[i].BLAS]
			if p.condition == 0 || box.Empty() {
				return geom.NoBox()
			}
			box = p.Box(box)
			return box.Padded(reach * p.condition * max(box.MaxAbs(), p.T.MaxAbs()))
		})
	})
	return o
}

// reach is the verdict's tolerance as a fraction of a coordinate, with room to spare.
const reach = 2 * scenes.Tolerance * 0x1p-23

// Search calls visit for every triangle that the ray may pass within the
// verdict's tolerance of, for t up to limit, until visit returns false.
func (o *Oracle) Search(r *Ray, limit float64, visit func(*Meeting) bool) {
	far := r.Origin.MaxAbs()
	o.top().search(r.Origin, r.Direction, geom.V(far, far, far).Scale(reach), r.TMin, limit, func(i uint32) bool {
		p, in := &o.placements[i], &o.TLAS.Instances[i]
		if p.condition == 0 {
			return true
		}
		blas, inverse := o.bottom[in.BLAS](), p.Inverse()
		pad := reach * p.condition * max(far, p.T.MaxAbs(), p.Box(blas.bounds()).MaxAbs())
		pads := inverse.X.Abs().Add(inverse.Y.Abs()).Add(inverse.Z.Abs()).Scale(pad)
		return blas.search(inverse.Direction(r.Origin.Sub(p.T)), inverse.Direction(r.Direction), pads, r.TMin, limit, func(id uint32) bool {
			var m Meeting
			g, primitive := o.ids[in.BLAS].Split(id)
			return !o.Meet(r, &scenes.Hit{Instance: i, Geometry: g, Primitive: primitive}, &m) || visit(&m)
		})
	})
}

// Closest returns a ray's closest hit, with ties going to the lowest ids.
func (o *Oracle) Closest(ray *scenes.Ray, control scenes.Control) scenes.Hit {
	best := scenes.Miss()
	if !ray.Valid(control) {
		return best
	}
	r := NewRay(ray, control)
	nearest := r.TMax
	o.Search(&r, r.TMax, func(m *Meeting) bool {
		if m.Inside >= 0 && m.Accepted && m.T > r.TMin && m.T < r.TMax && (m.T < nearest || m.T == nearest && lower(&m.Hit, &best)) {
			nearest, best = m.T, m.Hit
		}
		return true
	})
	return best
}

func lower(a, b *scenes.Hit) bool {
	switch {
	case a.Instance != b.Instance:
		return a.Instance < b.Instance
	case a.Geometry != b.Geometry:
		return a.Geometry < b.Geometry
	}
	return a.Primitive < b.Primitive
}
