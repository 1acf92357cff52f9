package oracle

import (
	"math"

	"example.com/rtbench/scenes/geom"
)

// tree is a binary tree of boxes, split at the middle of the longest axis.
type tree struct {
	nodes []node // in depth-first order
	items []uint32
}

type node struct {
	box    geom.Box
	lo, hi uint32 // a leaf's items; equal for an inner node
	skip   uint32 // the node that follows this subtree
}

const leafItems = 12

// newList returns a tree of one unbounded leaf that holds all n items.
func newList(n int, _ func(int) geom.Box) *tree {
	everywhere := geom.Box{}.Padded(math.MaxFloat32)
	t := &tree{nodes: []node{{box: everywhere, hi: uint32(n), skip: 1}}}
	for i := range uint32(n) {
		t.items = append(t.items, i)
	}
	return t
}

// newTree returns a tree of the items whose bounds are not empty.
func newTree(n int, bounds func(int) geom.Box) *tree {
	t, centres := &tree{items: make([]uint32, 0, n)}, make([][3]float32, 0, n)
	for i := range n {
		if b := bounds(i); !b.Empty() {
			t.items, centres = append(t.items, uint32(i)), append(centres, b.Centre().Narrow())
		}
	}
	if len(t.items) > 0 {
		t.nodes = make([]node, 0, len(t.items)/3+1)
		t.add(0, len(t.items), centres, bounds)
	}
	return t
}

func (t *tree) add(lo, hi int, centres [][3]float32, bounds func(int) geom.Box) geom.Box {
	at, n := len(t.nodes), node{box: geom.NoBox()}
	t.nodes = append(t.nodes, n)
	if hi-lo <= leafItems {
		n.lo, n.hi = uint32(lo), uint32(hi)
		for _, item := range t.items[lo:hi] {
			n.box.Merge(bounds(int(item)))
		}
	} else {
		mid := lo + partition(t.items[lo:hi], centres[lo:hi])
		n.box = t.add(lo, mid, centres, bounds)
		n.box.Merge(t.add(mid, hi, centres, bounds))
	}
	n.skip = uint32(len(t.nodes))
	t.nodes[at] = n
	return n.box
}

// partition moves the items below the middle to the front and returns their
// number, which is never none or all.
func partition(items []uint32, centres [][3]float32) int {
	span := geom.NoBox()
	for i := 0; i < len(centres); i += len(centres)/16 + 1 { // a sample finds the axis well enough
		span.Add(geom.Widen(centres[i]))
	}
	size, axis := span.Size().Array(), 0
	for k := range size {
		if size[k] > size[axis] {
			axis = k
		}
	}
	middle, n := float32(span.Centre().Array()[axis]), 0
	for i := range items {
		if centres[i][axis] < middle {
			items[i], items[n], centres[i], centres[n] = items[n], items[i], centres[n], centres[i]
			n++
		}
	}
	if n == 0 || n == len(items) {
		return len(items) / 2
	}
	return n
}

func (t *tree) bounds() geom.Box {
	if len(t.nodes) == 0 {
		return geom.Box{}
	}
	return t.nodes[0].box
}

// search visits the items whose padded boxes a ray crosses, until visit
// returns false. It reports whether it got to the end.
func (t *tree) search(origin, direction, pad geom.Vec, tmin, tmax float64, visit func(uint32) bool) bool {
	low, high := origin.Add(pad), origin.Sub(pad)
	rcp := geom.V(1/direction.X, 1/direction.Y, 1/direction.Z)
	for i := uint32(0); int(i) < len(t.nodes); {
		n := &t.nodes[i]
		enter, leave := clip(tmin, tmax, n.box.Lo.X-low.X, n.box.Hi.X-high.X, rcp.X)
		enter, leave = clip(enter, leave, n.box.Lo.Y-low.Y, n.box.Hi.Y-high.Y, rcp.Y)
		if enter, leave = clip(enter, leave, n.box.Lo.Z-low.Z, n.box.Hi.Z-high.Z, rcp.Z); enter > leave {
			i = n.skip
			continue
		}
		for _, item := range t.items[n.lo:n.hi] {
			if !visit(item) {
				return false
			}
		}
		i++
	}
	return true
}

// clip narrows an interval to a slab. A NaN, from a ray in the slab's plane,
// fails both comparisons and so narrows nothing.
func clip(enter, leave, lo, hi, rcp float64) (float64, float64) {
	if rcp < 0 {
		lo, hi = hi, lo
	}
	if t := lo * rcp; t > enter {
		enter = t
	}
	if t := hi * rcp; t < leave {
		leave = t
	}
	return enter, leave
}
