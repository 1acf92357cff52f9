package scenes

import (
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// Stats counts what a TLAS holds.
type Stats struct {
	BLASCount           int `json:"blas_count"`
	InstanceCount       int `json:"instance_count"`
	SingleUseBLASCount  int `json:"single_use_blas_count"`
	MaxInstancesPerBLAS int `json:"max_instances_per_blas"`
	UniqueTriangles     int `json:"unique_triangles"`
	InstancedTriangles  int `json:"instanced_triangles"`

	// What keeps its id but is never hit.
	InactiveInstances int `json:"inactive_instances"`
	InactiveTriangles int `json:"inactive_triangles"` // unique; degenerate or not finite
	SkippedAABBs      int `json:"skipped_aabbs"`
}

// Stats counts the TLAS's contents.
func (t *TLAS) Stats() Stats {
	s := Stats{BLASCount: len(t.BLASes), InstanceCount: len(t.Instances)}
	uses := make([]int, len(t.BLASes))
	for i := range t.Instances {
		uses[t.Instances[i].BLAS]++
		if !t.Instances[i].Active() {
			s.InactiveInstances++
		}
	}
	inactive := make([]int, len(t.BLASes))
	parallel.Each(len(t.BLASes), 1, func(i int) {
		for _, g := range t.BLASes[i].Geometries {
			for j := range g.Triangles {
				if !g.Solid(j) {
					inactive[i]++
				}
			}
		}
	})
	for i, b := range t.BLASes {
		n := b.TriangleCount()
		s.UniqueTriangles += n
		s.InstancedTriangles += n * uses[i]
		s.InactiveTriangles += inactive[i]
		s.MaxInstancesPerBLAS = max(s.MaxInstancesPerBLAS, uses[i])
		if uses[i] == 1 {
			s.SingleUseBLASCount++
		}
		for _, g := range b.Geometries {
			s.SkippedAABBs += len(g.AABBs)
		}
	}
	return s
}

// Bounds returns the tight world box around the vertices of finite triangles
// in active instances.
func (t *TLAS) Bounds() geom.Box {
	local := make([]geom.Box, len(t.BLASes))
	parallel.Each(len(t.BLASes), 1, func(i int) { local[i] = t.BLASes[i].Bounds() })

	// An instance's transformed box is cheap but loose. Vertices are
	// transformed only where that box reaches beyond what is known so far.
	found := make([]geom.Box, parallel.Threads(0))
	for i := range found {
		found[i] = geom.NoBox()
	}
	parallel.For(len(t.Instances), 64, func(worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			in := &t.Instances[i]
			if local[in.BLAS].Empty() || !in.Active() {
				continue
			}
			m := in.Transform.Affine()
			loose, grown := m.Box(local[in.BLAS]), found[worker]
			if grown.Merge(loose.Padded(geom.Mul(loose.MaxAbs(), 1e-12))); grown != found[worker] {
				found[worker].Merge(t.BLASes[in.BLAS].bounds(&m))
			}
		}
	})
	for _, b := range found[1:] {
		found[0].Merge(b)
	}
	return found[0]
}

// Bounds returns the box around the BLAS's finite triangles.
func (b *BLAS) Bounds() geom.Box { return b.bounds(nil) }

// bounds returns the box around the finite triangles, mapped by m if not nil.
func (b *BLAS) bounds(m *geom.Affine) geom.Box {
	box := geom.NoBox()
	for _, g := range b.Geometries {
		const finite, used = 1, 2
		state := make([]uint8, len(g.Vertices))
		for i := range state {
			if geom.Widen(g.Vertex(uint32(i))).Finite() {
				state[i] = finite
			}
		}
		for i := range g.Triangles {
			if t := &g.Triangles[i]; state[t[0]] != 0 && state[t[1]] != 0 && state[t[2]] != 0 {
				state[t[0]], state[t[1]], state[t[2]] = used, used, used
			}
		}
		for i, s := range state {
			if s != used {
				continue
			}
			p := geom.Widen(g.Vertex(uint32(i)))
			if m != nil {
				p = m.Point(p)
			}
			box.Add(p)
		}
	}
	return box
}
