// Package quantized lays out our own two-level BVH for the compute shaders.
//
// Each BLAS, and the TLAS, is an array of 16-byte rows that starts with its root
// and refers to its own rows by index. Child boxes are stored as bytes on a grid
// that their node defines, rounded outwards.
package quantized

import (
	"math"
	"slices"

	"example.com/rtbench/cpuref/bvh"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/parallel"
)

// Format is a node and leaf layout. Its name is that of its shader.
type Format struct {
	Name   string
	shape  bvh.Shape
	leaves func(w *writer, prims []bvh.Box) bool
	// tree writes the tree at root, and returns the most stack that it needs.
	tree func(w *writer, root *bvh.Node) int
}

// Formats are all the layouts.
var Formats = []Format{wide8, wide4}

// Scene is a built scene, waiting for its device addresses.
type Scene struct {
	BLASes [][]uint32 // nil for one with nothing to hit
	TLAS   []uint32
	Stack  int // entries that a traversal can need

	links []link
}

// link is where the TLAS refers to a BLAS.
type link struct{ row, blas uint32 }

// Link writes the BLASes' addresses into the TLAS.
func (s *Scene) Link(addresses []uint64) {
	for _, l := range s.links {
		s.TLAS[4*l.row+3], s.TLAS[4*l.row+7] = uint32(addresses[l.blas]), uint32(addresses[l.blas]>>32)
	}
}

// Build lays out a valid scene.
func (f *Format) Build(tlas *scenes.TLAS, pool *parallel.Pool) *Scene {
	l := layout{Scene: Scene{BLASes: make([][]uint32, len(tlas.BLASes))}, format: f, tlas: tlas, writers: make([]writer, pool.Workers())}
	bvh.BuildScene(tlas, pool, &l)
	return &l.Scene
}

// layout is the bvh.Layout that fills a Scene.
type layout struct {
	Scene
	format  *Format
	tlas    *scenes.TLAS
	writers []writer
}

// writer writes one tree at a time.
type writer struct {
	words   []uint32
	deepest int // stack, over its BLASes

	// For a BLAS. A leaf's word is the index of its first primitive and their count.
	blas  *scenes.BLAS
	mesh  *bvh.Mesh
	prims []bvh.Box
	// For the TLAS.
	top *layout
}

const countBits = 2

func (l *layout) Shape() bvh.Shape { return l.format.shape }

func (l *layout) Leaves(m *bvh.Mesh) bvh.Leaves {
	w := &writer{mesh: m}
	return func(_, first int, prims []bvh.Box) (uint32, bool) {
		return uint32(first<<countBits | len(prims)), len(prims) == 1 || l.format.leaves(w, prims)
	}
}

func (l *layout) BLAS(b bvh.Built) {
	w := &l.writers[b.Worker]
	w.words, w.blas, w.mesh, w.prims = w.words[:0], l.tlas.BLASes[b.Index], b.Mesh, b.Prims
	w.deepest = max(w.deepest, l.format.tree(w, b.Root))
	l.BLASes[b.Index] = slices.Clone(w.words)
}

func (l *layout) TLAS(root *bvh.Node) {
	w := writer{top: l}
	for i := range l.writers {
		l.Stack = max(l.Stack, l.writers[i].deepest)
	}
	l.Stack += l.format.tree(&w, root) + 2
	l.Scene.TLAS = w.words
}

// grow adds zeroed rows and returns the index of the first.
func (w *writer) grow(rows int) uint32 {
	w.words = append(w.words, make([]uint32, 4*rows)...)
	return uint32(len(w.words)/4 - rows)
}

func (w *writer) set(row uint32, xyz [3]float32, last uint32) {
	*(*[4]uint32)(w.words[4*row:]) = [4]uint32{math.Float32bits(xyz[0]), math.Float32bits(xyz[1]), math.Float32bits(xyz[2]), last}
}

const instanceRows = 4

// instance writes the record that traverse.glsl's enterInstance reads.
func (w *writer) instance(row, index uint32) {
	in := &w.top.tlas.Instances[index]
	m := in.Transform.Affine()
	inverse := m.Inverse()
	w.set(row, inverse.X.Narrow(), 0)
	w.set(row+1, inverse.Y.Narrow(), 0)
	w.set(row+2, inverse.Z.Narrow(), index)
	w.set(row+3, m.T.Narrow(), uint32(in.Mask)|uint32(in.Flags)<<8)
	w.top.links = append(w.top.links, link{row, in.BLAS})
}

// triangles returns a BLAS leaf's primitives.
func (w *writer) triangles(leaf *bvh.Node) []bvh.Box {
	return w.prims[leaf.Box.ID>>countBits:][:leaf.Box.ID&(1<<countBits-1)]
}

// ids returns a triangle's geometry, with the top bit set if it is not opaque,
// and its primitive.
func (w *writer) ids(flat uint32) (geometry, primitive uint32) {
	geometry, primitive = w.mesh.IDs.Split(flat)
	if w.blas.Geometries[geometry].NonOpaque {
		geometry |= 1 << 31
	}
	return geometry, primitive
}

func (w *writer) corners(flat uint32) [3][3]float32 {
	t := &w.mesh.Triangles[flat]
	return [3][3]float32{w.mesh.Vertices[t[0]], w.mesh.Vertices[t[1]], w.mesh.Vertices[t[2]]}
}

// grid is a node's box in 255 steps along each axis, each a power of two.
type grid struct {
	corner    [3]float32
	exponents uint32 // a biased one in each of the low three bytes
	perStep   [3]float64
	pad       float64
}

// newGrid covers a box and its padding. Children take the node's padding, not
// their own, since the shader computes their planes from the node's corner.
func newGrid(b *bvh.Box) (g grid) {
	g.pad = float64(b.Pad())
	for k := range 3 {
		g.corner[k] = -(b.NegLo[k] + 2*b.Pad())
		_, exponent := math.Frexp((float64(b.Hi[k]) + g.pad - float64(g.corner[k])) / 255)
		exponent = max(exponent, -126)
		g.exponents |= uint32(exponent+127) << (8 * k)
		g.perStep[k] = math.Float64frombits(uint64(1023-exponent) << 52)
	}
	return g
}

// planes returns a child's bounds along an axis, in steps.
func (g *grid) planes(b *bvh.Box, k int) (lo, hi uint32) {
	low, high := -float64(b.NegLo[k])-g.pad-float64(g.corner[k]), float64(b.Hi[k])+g.pad-float64(g.corner[k])
	return uint32(low * g.perStep[k]), uint32(math.Ceil(high * g.perStep[k]))
}
