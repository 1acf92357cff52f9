package bvh

import (
	"slices"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// Mesh is a BLAS's geometries joined into one. A triangle's position in it is
// its flat id; flat ids are ordered as (geometry, primitive) pairs are.
type Mesh struct {
	Vertices  [][3]float32
	Triangles [][3]uint32
	IDs       scenes.FlatIDs
}

// Layout turns trees into a tracer's own format.
type Layout interface {
	// Shape returns the shape of bottom-level trees. The TLAS has the same width.
	Shape() Shape
	// Leaves returns the leaf rule for a mesh.
	Leaves(m *Mesh) Leaves
	// BLAS stores a bottom-level tree. It is not called for one with nothing to hit.
	BLAS(Built)
	// TLAS stores the top-level tree, whose leaves hold instance indices. root
	// is nil if there is nothing to hit.
	TLAS(root *Node)
}

// Built is the tree of one BLAS. Its memory is reused for the next.
type Built struct {
	Index int // in the scene
	Mesh  *Mesh
	Prims []Box
	Root  *Node
	// Calls with the same Worker never overlap. If Pool is not nil, no calls do,
	// and its threads are free to help.
	Worker int
	Pool   *parallel.Pool
}

// outlineBoxes is how many boxes stand in for a BLAS when an instance is
// bounded. They hug a rotated model more closely than its one box does.
const outlineBoxes = 16

// BuildScene builds every BLAS and then the TLAS.
func BuildScene(t *scenes.TLAS, pool *parallel.Pool, layout Layout) {
	threads := pool.Workers()
	sizes, total := make([]int, len(t.BLASes)), 0
	for i, b := range t.BLASes {
		sizes[i] = b.TriangleCount()
		total += sizes[i]
	}
	// A BLAS that would keep one thread busy after the others finish gets them all.
	large := func(i int) bool { return threads > 1 && sizes[i] > max(4*forkSize, total/(8*threads)) }

	outlines := make([][]geom.Box, len(t.BLASes))
	shared := meshBuilder{Builder: NewBuilder(0, threads), layout: layout, pool: pool}
	for i, b := range t.BLASes {
		if large(i) {
			outlines[i] = shared.build(0, i, b)
		}
	}
	own := make([]meshBuilder, threads)
	pool.For(len(t.BLASes), 1, func(worker, i, _ int) {
		if own[worker].Builder == nil {
			own[worker] = meshBuilder{Builder: NewBuilder(worker, 1), layout: layout}
		}
		if !large(i) {
			outlines[i] = own[worker].build(worker, i, t.BLASes[i])
		}
	})

	shape := Shape{Width: layout.Shape().Width, LeafFloor: 1}
	layout.TLAS(shared.Build(instanceBoxes(t, outlines, pool), shape, func(_, _ int, prims []Box) (uint32, bool) {
		return prims[0].ID, len(prims) == 1
	}))
}

// meshBuilder builds BLASes one after another.
type meshBuilder struct {
	*Builder
	layout Layout
	pool   *parallel.Pool // nil when the builder has one thread
	joined Mesh
	boxes  []Box
}

// build builds one BLAS and returns its outline.
func (b *meshBuilder) build(worker, index int, blas *scenes.BLAS) []geom.Box {
	m := b.join(blas)
	prims := b.primitives(m)
	root := b.Build(prims, b.layout.Shape(), b.layout.Leaves(m))
	if root == nil {
		return nil
	}
	b.layout.BLAS(Built{index, m, prims, root, worker, b.pool})
	return outline(root)
}

func (b *meshBuilder) join(blas *scenes.BLAS) *Mesh {
	if len(blas.Geometries) == 1 && blas.Geometries[0].Transform == nil {
		return &Mesh{blas.Geometries[0].Vertices, blas.Geometries[0].Triangles, blas.FlatIDs()}
	}
	m := &b.joined
	*m = Mesh{m.Vertices[:0], m.Triangles[:0], blas.FlatIDs()}
	var base uint32
	for i := range blas.Geometries {
		g := &blas.Geometries[i]
		if i == 0 || !g.SharesVertices(&blas.Geometries[i-1]) {
			base = uint32(len(m.Vertices))
			for v := range g.Vertices {
				m.Vertices = append(m.Vertices, g.Vertex(uint32(v)))
			}
		}
		for j := range g.Triangles {
			t := &g.Triangles[j]
			m.Triangles = append(m.Triangles, [3]uint32{base + t[0], base + t[1], base + t[2]})
		}
	}
	return m
}

// primitives returns the boxes of the triangles that can be hit.
func (b *meshBuilder) primitives(m *Mesh) []Box {
	b.boxes = slices.Grow(b.boxes[:0], len(m.Triangles))[:len(m.Triangles)]
	fill := func(_, lo, hi int) {
		bound(m.Vertices, m.Triangles[lo:hi], b.boxes[lo:hi])
		for i := lo; i < hi; i++ {
			t := &m.Triangles[i]
			if b.boxes[i].ID = uint32(i); !scenes.Solid(&m.Vertices[t[0]], &m.Vertices[t[1]], &m.Vertices[t[2]]) {
				b.boxes[i].ID = scenes.None
			}
		}
	}
	if b.pool != nil {
		b.pool.For(len(b.boxes), forkSize, fill)
	} else {
		fill(0, 0, len(b.boxes))
	}
	return withoutNone(b.boxes)
}

func withoutNone(boxes []Box) []Box {
	n := 0
	for i := range boxes {
		if boxes[i].ID != scenes.None {
			if n != i {
				boxes[n] = boxes[i]
			}
			n++
		}
	}
	return boxes[:n]
}

// outline opens the largest nodes of a tree until there are outlineBoxes.
func outline(root *Node) []geom.Box {
	cut := append(make([]*Node, 0, outlineBoxes), root)
	for len(cut) < outlineBoxes {
		largest := -1
		for i, n := range cut {
			if !n.Leaf() && (largest < 0 || n.Box.Area() > cut[largest].Box.Area()) {
				largest = i
			}
		}
		if largest < 0 {
			break
		}
		cut = append(cut, cut[largest].Right)
		cut[largest] = cut[largest].Left
	}
	boxes := make([]geom.Box, len(cut))
	for i, n := range cut {
		boxes[i] = n.Box.Widen()
	}
	return boxes
}

// instanceBoxes returns the world boxes of the instances that can be hit.
func instanceBoxes(t *scenes.TLAS, outlines [][]geom.Box, pool *parallel.Pool) []Box {
	boxes := make([]Box, len(t.Instances))
	pool.For(len(boxes), 256, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			in := &t.Instances[i]
			if outlines[in.BLAS] == nil || in.Mask == 0 || !in.Active() {
				boxes[i].ID = scenes.None
				continue
			}
			m, world := in.Transform.Affine(), geom.NoBox()
			for _, b := range outlines[in.BLAS] {
				world.Merge(m.Box(b))
			}
			// The ray that the BLAS sees differs from the world's by the rounding
			// of its transform, which Padding alone does not cover.
			slack := Padding * m.Condition() * (world.MaxAbs() + m.T.MaxAbs()) / 4
			boxes[i] = NewBox(world.Padded(slack), uint32(i))
		}
	})
	return withoutNone(boxes)
}
