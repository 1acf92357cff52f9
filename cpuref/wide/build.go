package wide

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"example.com/rtbench/cpuref/bvh"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/parallel"
)

// Build lays out a valid scene with nodes of the given width, 8 or 16.
func Build(tlas *scenes.TLAS, width int, pool *parallel.Pool) (*Tree, error) {
	triangles, largest := 0, 0
	for _, b := range tlas.BLASes {
		triangles += b.TriangleCount()
		largest = max(largest, b.TriangleCount())
	}
	// At worst each triangle and instance has a leaf and a node to itself;
	// the end of each chunk and of each thread's last chunk goes unused.
	worst := (triangles + len(tlas.Instances) + 1) * (NodeVectors + LeafVectors) * width
	a, err := newArena(worst + worst/64 + (2*pool.Workers()+1)*chunkWords)
	if err != nil {
		return nil, err
	}
	l := &layout{
		Tree:    &Tree{Width: width, arena: a},
		tlas:    tlas,
		writers: make([]writer, pool.Workers()),
		blases:  make([]subtree, len(tlas.BLASes)),
	}
	if largest > 1<<IDBits {
		l.HighIDs = make([]uint8, len(a.words)/4)
	}
	bvh.BuildScene(tlas, pool, l)
	for range pool.Workers() {
		ref, _ := a.alloc(&cursor{}, ScratchWords)
		l.Scratch = append(l.Scratch, ref)
	}
	if a.err != nil {
		return nil, errors.Join(a.err, a.release())
	}
	l.Words = a.words[:a.used]
	return l.Tree, nil
}

// layout is the bvh.Layout that fills a Tree.
type layout struct {
	*Tree
	tlas    *scenes.TLAS
	writers []writer
	blases  []subtree
}

// writer is what one thread needs to write records.
type writer struct {
	cursor
	leaf leafPacker
	_    [64]byte
}

type subtree struct {
	ref   Ref
	stack int // the most references pending while it is traversed
}

func (l *layout) Shape() bvh.Shape { return bvh.Shape{Width: l.Width, LeafFloor: l.Width * 5 / 8} }

func (l *layout) Leaves(m *bvh.Mesh) bvh.Leaves {
	return func(worker, _ int, prims []bvh.Box) (uint32, bool) {
		w := &l.writers[worker]
		if len(prims) > l.Width || !w.leaf.pack(m, prims, l.Width) {
			return 0, false
		}
		ref, words := l.arena.alloc(&w.cursor, LeafVectors*l.Width)
		w.leaf.store(words, len(prims))
		if l.HighIDs != nil {
			for i := range prims {
				l.HighIDs[Offset(ref)/4+i] = uint8(prims[i].ID >> IDBits)
			}
		}
		return ref | KindLeaf | InObject, true
	}
}

func (l *layout) BLAS(b bvh.Built) {
	l.blases[b.Index] = l.node(&l.writers[b.Worker], b.Root, InObject, b.Pool)
}

func (l *layout) TLAS(root *bvh.Node) {
	if root == nil {
		var words []uint32
		l.Root, words = l.arena.alloc(&l.writers[0].cursor, NodeVectors*l.Width)
		l.planes(words, nil)
		return
	}
	top := l.node(&l.writers[0], root, 0, nil)
	l.Root, l.Stack, l.Grain = top.ref, top.stack, grain(root)
}

// node writes the wide node at n and all below it, its children in parallel if
// there is a pool.
func (l *layout) node(w *writer, n *bvh.Node, space Ref, pool *parallel.Pool) subtree {
	var inTreeOrder, bySize [bvh.MaxWidth]*bvh.Node
	var keys [bvh.MaxWidth]uint32
	children := n.Children(l.Width, inTreeOrder[:0])
	for i, c := range children {
		keys[i] = math.Float32bits(c.Box.Area())&^15 | uint32(i)
	}
	var lanes [bvh.MaxWidth]uint32
	for i, c := range children {
		for _, other := range keys[:len(children)] {
			lanes[i] += uint32((uint64(other) - uint64(keys[i])) >> 63)
		}
		bySize[lanes[i]] = c
	}

	ref, words := l.arena.alloc(&w.cursor, NodeVectors*l.Width)
	l.planes(words, bySize[:len(children)])
	storeOrder(words[NodeOrder*l.Width:], n, children, &lanes)
	if pool != nil {
		return subtree{ref | KindNode | space, len(children) + l.shared(words, slices.Clone(bySize[:len(children)]), pool)}
	}
	deepest := 0
	for lane, c := range bySize[:len(children)] {
		deepest = max(deepest, l.child(w, &words[NodeChildren*l.Width+lane], c, space))
	}
	return subtree{ref | KindNode | space, len(children) + deepest}
}

// child writes a node's child and its reference, and returns the stack that it needs.
func (l *layout) child(w *writer, ref *Ref, c *bvh.Node, space Ref) int {
	below := subtree{ref: c.Box.ID}
	switch {
	case !c.Leaf():
		below = l.node(w, c, space, nil)
	case space != InObject:
		below = l.instance(w, c.Box.ID)
	}
	*ref = below.ref
	return below.stack
}

// shared is child for all the children of a BLAS's root, on a pool.
func (l *layout) shared(words []uint32, children []*bvh.Node, pool *parallel.Pool) int {
	stacks := make([]int, len(children))
	pool.For(len(children), 1, func(worker, lane, _ int) {
		stacks[lane] = l.child(&l.writers[worker], &words[NodeChildren*l.Width+lane], children[lane], InObject)
	})
	return slices.Max(stacks)
}

func (l *layout) planes(words []uint32, children []*bvh.Node) {
	const infinity, sign = 0x7f800000, 1 << 31
	width := l.Width
	for lane := len(children); lane < width; lane++ {
		for axis := range 3 {
			words[2*axis*width+lane], words[(2*axis+1)*width+lane] = infinity, infinity|sign
		}
	}
	for lane, c := range children {
		pad := c.Box.Pad()
		for axis := range 3 {
			words[2*axis*width+lane] = math.Float32bits(c.Box.NegLo[axis]+pad) ^ sign
			words[(2*axis+1)*width+lane] = math.Float32bits(c.Box.Hi[axis] + pad)
		}
	}
}

func (l *layout) instance(w *writer, index uint32) subtree {
	in := &l.tlas.Instances[index]
	m := in.Transform.Affine()
	inverse, blas := m.Inverse(), l.blases[in.BLAS]
	ref, words := l.arena.alloc(&w.cursor, int(unsafe.Sizeof(Instance{})/4))
	*(*Instance)(unsafe.Pointer(&words[0])) = Instance{
		X: inverse.X.Narrow(), Y: inverse.Y.Narrow(), Z: inverse.Z.Narrow(), T: m.T.Narrow(),
		Root: blas.ref, Index: index, Mask: uint32(in.Mask),
	}
	return subtree{ref | KindInstance, blas.stack + 1}
}

// grain returns the median edge length of the instances' boxes.
func grain(root *bvh.Node) float32 {
	var sizes []float32
	var walk func(n *bvh.Node)
	walk = func(n *bvh.Node) {
		if n.Leaf() {
			sizes = append(sizes, n.Box.Area())
			return
		}
		walk(n.Left)
		walk(n.Right)
	}
	walk(root)
	slices.Sort(sizes)
	return float32(math.Sqrt(float64(sizes[len(sizes)/2]) / 3))
}
