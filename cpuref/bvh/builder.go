package bvh

import (
	"math"
	"sync"
)

// MaxWidth is the most children that a collapsed node can have.
const MaxWidth = 16

// Shape says what tree a layout needs.
type Shape struct {
	// Width is the number of children of a collapsed node.
	Width int
	// LeafFloor is the number of primitives below which a leaf gets no cheaper.
	// A higher one gives fuller leaves with looser boxes.
	LeafFloor int
}

// Leaves decides where splitting stops. It is offered every range of
// primitives top-down, with its position among them all, and accepts it by
// returning a word of its own to keep in the leaf. It must accept a single
// primitive. Calls with the same worker number never overlap.
type Leaves func(worker, first int, prims []Box) (word uint32, ok bool)

// Node is a node of the binary tree.
type Node struct {
	Box         Box // for a leaf, Box.ID is the word that Leaves returned
	Left, Right *Node
	// left[n-1] is how many of n slots in a wide node go to the left subtree, or
	// 0 if this subtree is cheapest in a single slot. left[0] is for when this
	// node is itself a wide node.
	left [MaxWidth]uint8
}

// Leaf reports whether the node has no children.
func (n *Node) Leaf() bool { return n.Left == nil }

// Children appends the children of the wide node at n, in the binary tree's
// order. A leaf is its own only child, so that a root is always a wide node.
func (n *Node) Children(width int, out []*Node) []*Node {
	if n.Leaf() {
		return append(out, n)
	}
	return n.Right.spread(width-int(n.left[0]), n.Left.spread(int(n.left[0]), out))
}

func (n *Node) spread(slots int, out []*Node) []*Node {
	if slots == 1 || n.left[slots-1] == 0 {
		return append(out, n)
	}
	left := int(n.left[slots-1])
	return n.Right.spread(slots-left, n.Left.spread(left, out))
}

// Builder builds one tree at a time and reuses its memory for the next.
type Builder struct {
	workers []worker
	idle    chan *worker // all but the first; nil if there is only one

	shape  Shape
	leaves Leaves
	prims  []Box
}

type worker struct {
	number  int
	slabs   [][]Node
	used    int
	scratch SplitScratch
	sample  []Box
}

const (
	slabNodes = 1024
	// forkSize is the smallest subtree worth handing to another thread.
	forkSize = 4096
)

// NewBuilder returns a builder whose threads are numbered from first.
func NewBuilder(first, threads int) *Builder {
	b := &Builder{workers: make([]worker, threads)}
	if threads > 1 {
		b.idle = make(chan *worker, threads)
	}
	for i := range b.workers {
		b.workers[i].number = first + i
	}
	return b
}

// Build returns the tree over prims, which it reorders, or nil if there are
// none. The tree is valid until the next call.
func (b *Builder) Build(prims []Box, shape Shape, leaves Leaves) *Node {
	if len(prims) == 0 {
		return nil
	}
	b.shape, b.leaves, b.prims = shape, leaves, prims
	for i := range b.workers {
		b.workers[i].used = 0
		if i > 0 {
			b.idle <- &b.workers[i]
		}
	}
	var f forest
	root, _ := b.subtree(&b.workers[0], 0, len(prims), &f)
	for range b.workers[1:] {
		<-b.idle
	}
	return root
}

// forest holds, for a subtree cut into at most i+1 pieces, the least total area
// of the wide nodes below the cut.
type forest struct {
	cost [MaxWidth]float32
	size int // entries in use; more pieces than this gain nothing
}

// subtree builds prims[lo:hi]. A worker that has to wait for a fork lends
// itself out meanwhile, so it returns the worker that the caller goes on with.
func (b *Builder) subtree(w *worker, lo, hi int, f *forest) (*Node, *worker) {
	prims, n := b.prims[lo:hi], w.node()
	if word, ok := b.leaves(w.number, lo, prims); ok {
		union(prims, &n.Box)
		n.Box.ID, n.Left, n.Right, n.left = word, nil, nil, [MaxWidth]uint8{}
		f.cost[0], f.size = 0, 1
		return n, w
	}
	mid := lo + split(prims, sampled(prims, &w.sample), binsFor(len(prims)), float32(b.shape.LeafFloor), &w.scratch)
	if mid == lo || mid == hi {
		mid = (lo + hi) / 2
	}
	var left, right forest
	if b.idle != nil && min(mid-lo, hi-mid) >= forkSize {
		w = b.fork(w, n, lo, mid, hi, &left, &right)
	} else {
		n.Left, w = b.subtree(w, lo, mid, &left)
		n.Right, w = b.subtree(w, mid, hi, &right)
	}
	pair := &w.scratch.Boxes[0]
	pair[0], pair[1] = n.Left.Box, n.Right.Box
	union(pair[:2], &n.Box)
	n.collapse(b.shape.Width, &left, &right, f)
	return n, w
}

// fork builds n's right subtree on whichever worker is next idle.
func (b *Builder) fork(w *worker, n *Node, lo, mid, hi int, left, right *forest) *worker {
	var result forest
	var done sync.WaitGroup
	done.Go(func() {
		var other *worker
		n.Right, other = b.subtree(<-b.idle, mid, hi, &result)
		b.idle <- other
	})
	n.Left, w = b.subtree(w, lo, mid, left)
	b.idle <- w
	done.Wait()
	*right = result
	return <-b.idle
}

func (w *worker) node() *Node {
	if w.used == len(w.slabs)*slabNodes {
		w.slabs = append(w.slabs, make([]Node, slabNodes))
	}
	w.used++
	return &w.slabs[(w.used-1)/slabNodes][(w.used-1)%slabNodes]
}

// collapse finds the best way to share each number of slots between n's subtrees.
func (n *Node) collapse(width int, left, right, f *forest) {
	f.size = min(width, left.size+right.size)
	for slots := 2; slots <= f.size; slots++ {
		first, last := max(1, slots-right.size), min(left.size, slots-1)
		best := uint64(1<<64 - 1)
		for k := first; k <= last; k++ {
			best = min(best, ordered(left.cost[k-1]+right.cost[slots-k-1])|uint64(k))
		}
		k := uint8(best)
		f.cost[slots-1], n.left[slots-1] = left.cost[k-1]+right.cost[slots-int(k)-1], k
	}
	all := n.left[f.size-1]
	for slots := f.size; slots < width; slots++ {
		n.left[slots] = all
	}
	f.cost[0], n.left[0] = f.cost[f.size-1]+n.Box.Area(), all
	for slots := 2; slots < f.size && f.cost[0] < f.cost[slots-1]; slots++ {
		f.cost[slots-1], n.left[slots-1] = f.cost[0], 0
	}
}

// ordered maps a cost to an integer of the same order, leaving the low bits
// free. An integer minimum needs no branch.
func ordered(cost float32) uint64 { return uint64(math.Float32bits(cost)) << 32 }
