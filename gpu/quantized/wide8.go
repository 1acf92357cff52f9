package quantized

import (
	"math"

	"example.com/rtbench/cpuref/bvh"
)

// wide8 is the layout of Ylitie, Karras and Laine 2017. A node is five rows:
//
//	corner x, y, z     exponents, and in the top byte the slots that hold inner nodes
//	first inner child's row, first leaf item's row, a meta byte for each slot
//	low x of each slot, high x of each slot; then the same for y and for z
//
// An inner child's meta byte is 0b001_11000 plus its slot. A leaf's is its
// item count in unary, then the offset of its first item. An item is an
// instance, or three rows of vertices that end in the primitive and the geometry.
var wide8 = Format{
	Name:  "wide8",
	shape: bvh.Shape{Width: 8, LeafFloor: 1},
	leaves: func(_ *writer, prims []bvh.Box) bool {
		if len(prims) > 3 {
			return false
		}
		// Triangles share a leaf if a ray that hits it would test most of them anyway.
		var apart float32
		for i := range prims {
			apart += prims[i].Area()
		}
		together := bvh.Union(prims)
		return together.Area()*(float32(len(prims))+1)/2 <= apart
	},
	tree: func(w *writer, root *bvh.Node) int {
		row := w.grow(wide8Rows)
		if root == nil {
			return 0
		}
		return w.wide8(row, root)
	},
}

const wide8Rows, triangleRows = 5, 3

func (w *writer) wide8(row uint32, n *bvh.Node) (stack int) {
	var buffer [8]*bvh.Node
	slots, g := assign(n, n.Children(8, buffer[:0])), newGrid(&n.Box)
	var record [4 * wide8Rows]uint32
	var inner, items, count uint32
	record[5] = w.grow(0)
	for slot, c := range slots {
		if c == nil {
			continue
		}
		meta, word, shift := 0b001_11000|uint32(slot), slot/4, 8*(slot%4)
		if c.Leaf() {
			added := w.items(c)
			meta, items = (1<<added-1)<<5|items, items+added
		} else {
			inner, count = inner|1<<slot, count+1
		}
		record[6+word] |= meta << shift
		for k := range 3 {
			lo, hi := g.planes(&c.Box, k)
			record[8+4*k+word] |= lo << shift
			record[10+4*k+word] |= hi << shift
		}
	}
	next := w.grow(int(count) * wide8Rows)
	record[4] = next
	copy(w.words[4*row:], record[:])
	w.set(row, g.corner, g.exponents|inner<<24)
	for _, c := range slots {
		if c != nil && !c.Leaf() {
			stack, next = max(stack, w.wide8(next, c)), next+wide8Rows
		}
	}
	return stack + 1
}

// items appends a leaf's instance or triangles and returns their number.
func (w *writer) items(leaf *bvh.Node) uint32 {
	if w.top != nil {
		w.instance(w.grow(instanceRows), leaf.Box.ID)
		return 1
	}
	triangles := w.triangles(leaf)
	for i := range triangles {
		row, v := w.grow(triangleRows), w.corners(triangles[i].ID)
		geometry, primitive := w.ids(triangles[i].ID)
		w.set(row, v[0], primitive)
		w.set(row+1, v[1], geometry)
		w.set(row+2, v[2], 0)
	}
	return uint32(len(triangles))
}

// assign greedily gives each child the slot of the corner that it lies towards:
// bit k of a slot is set for the high side of axis k. A ray then visits slots in
// the order of slot xor its octant, which is roughly front to back.
func assign(n *bvh.Node, children []*bvh.Node) (slots [8]*bvh.Node) {
	var gains [8][8]float32
	for i, c := range children {
		for k := range 3 {
			offset := c.Box.Hi[k] - c.Box.NegLo[k] - n.Box.Hi[k] + n.Box.NegLo[k]
			for slot := range slots {
				gains[i][slot] += offset * float32(slot>>k&1*2-1)
			}
		}
	}
	var placed [8]bool
	for range children {
		best, child, place := float32(math.Inf(-1)), -1, 0
		for i := range children {
			for slot := 0; slot < len(slots) && !placed[i]; slot++ {
				if slots[slot] == nil && (child < 0 || gains[i][slot] > best) {
					best, child, place = gains[i][slot], i, slot
				}
			}
		}
		slots[place], placed[child] = children[child], true
	}
	return slots
}
