// Package wide is the CPU tracer's memory layout: a two-level BVH whose nodes
// and leaves are one vector of 8 or 16 lanes wide, all in a single arena.
//
// A node is 8 vectors: the low and high planes of x, y and z, the children's
// references, and their order. Empty lanes have inverted planes. Children are
// stored smallest first, so an occlusion ray pops the largest first; nibble o
// of order lane i names the i-th farthest child for rays of octant o.
//
// A leaf is 4 vectors: x, y and z of its vertices, and a word for each
// triangle with three 4-bit corners below the low 20 bits of its flat id.
// Empty lanes are zero, which is a point triangle.
package wide

// Vectors of a node.
const (
	NodePlanes   = 0 // + 2*axis, + 1 for the high side
	NodeChildren = 6
	NodeOrder    = 7
	NodeVectors  = 8
)

// Vectors of a leaf.
const (
	LeafVertices  = 0 // + axis
	LeafTriangles = 3
	LeafVectors   = 4
)

// Bits of a triangle word.
const (
	CornerBits = 4
	IDShift    = 3 * CornerBits
	IDBits     = 32 - IDShift
)

// A Ref is a record's offset in the arena, in units of 8 bytes. Records are
// aligned to 64 bytes, which leaves three low bits for its kind and its space.
// Carrying the space makes leaving an instance free.
type Ref = uint32

// Low bits of a Ref.
const (
	KindNode     = 0
	KindLeaf     = 1
	KindInstance = 2
	KindDone     = 3 // not a record: the bottom of a stack
	KindMask     = 3
	InObject     = 4
	TagMask      = 7
)

// Instance is the record that leads from world space into a BLAS. The object
// space of p is X*q.x + Y*q.y + Z*q.z for q = p - T.
type Instance struct {
	X     [3]float32
	Root  Ref
	Y     [3]float32
	Index uint32
	Z     [3]float32
	Mask  uint32
	T     [3]float32
	List  Ref // only in a kernel's scratch copy: what a ray tests in place of Root
}

// Tree is a built scene. But for Scratch it is read-only, and so safe for concurrent use.
type Tree struct {
	Width int
	Words []uint32 // the arena
	Root  Ref      // always a node
	// HighIDs has the rest of each triangle's flat id, at a quarter of the
	// leaf's word offset plus the lane. It is nil if every id fits IDBits.
	HighIDs []uint8
	// Stack is the most references that a traversal can have pending.
	Stack int
	// Grain is the typical world-space size of an instance.
	Grain float32

	// Scratch has ScratchWords of the arena for each thread that built the tree.
	// Kernels write records of their own there.
	Scratch []Ref

	arena *arena
}

// ScratchWords is the size of each of Tree.Scratch.
const ScratchWords = chunkWords

// Offset returns the index in Tree.Words of a record's first word.
func Offset(r Ref) int { return int(r&^TagMask) * 2 }

// Bytes returns the memory that the tree occupies.
func (t *Tree) Bytes() int64 {
	bytes := int64(len(t.Words)-len(t.Scratch)*ScratchWords) * 4
	if t.HighIDs != nil {
		bytes += int64(len(t.Words)) / 4
	}
	return bytes
}

// Close frees the tree, which must not be in use.
func (t *Tree) Close() error {
	t.Words = nil
	return t.arena.release()
}
