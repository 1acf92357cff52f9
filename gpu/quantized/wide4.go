package quantized

import (
	"math"

	"example.com/rtbench/cpuref/bvh"
)

// wide4 keeps a node's children, inner or not, side by side. A reference is
// twice a row, plus 1 for a leaf. A node is three rows:
//
//	corner x, y, z     exponents
//	low x, y, z        the reference of the first child's row
//	high x, y, z       what each child adds to that, or 0xff for no child
//
// with a byte for each child in a plane's word. A leaf is an instance, or the
// triangles abc and acd in four rows: a, b and c, which end in d; then the two
// primitives, the geometry, and how far each triangle's corners were rotated.
var wide4 = Format{
	Name:  "wide4",
	shape: bvh.Shape{Width: 4, LeafFloor: 2},
	leaves: func(w *writer, prims []bvh.Box) bool {
		if len(prims) != 2 {
			return false
		}
		_, _, ok := w.pair(prims[0].ID, prims[1].ID)
		return ok
	},
	tree: func(w *writer, root *bvh.Node) int {
		row := w.grow(wide4Rows)
		if root == nil {
			w.words[len(w.words)-1] = noChildren
			return 0
		}
		return w.wide4(row, root)
	},
}

const wide4Rows, pairRows, noChildren = 3, instanceRows, 0xffffffff

func (w *writer) wide4(row uint32, n *bvh.Node) (stack int) {
	var buffer [4]*bvh.Node
	children, g := n.Children(4, buffer[:0]), newGrid(&n.Box)
	var record [4 * wide4Rows]uint32
	var rows [4]uint32
	first := w.grow(0)
	record[7], record[11] = 2*first, noChildren<<(8*len(children))
	for i, c := range children {
		if c.Leaf() {
			rows[i] = w.grow(pairRows)
			record[11] |= 1 << (8 * i)
		} else {
			rows[i] = w.grow(wide4Rows)
		}
		record[11] |= 2 * (rows[i] - first) << (8 * i)
		for k := range 3 {
			lo, hi := g.planes(&c.Box, k)
			record[4+k] |= lo << (8 * i)
			record[8+k] |= hi << (8 * i)
		}
	}
	copy(w.words[4*row:], record[:])
	w.set(row, g.corner, g.exponents)
	for i, c := range children {
		switch {
		case !c.Leaf():
			stack = max(stack, w.wide4(rows[i], c))
		case w.top != nil:
			w.instance(rows[i], c.Box.ID)
		default:
			w.quad(rows[i], w.triangles(c))
		}
	}
	return stack + len(children) - 1
}

// pair finds how far to rotate two triangles of one geometry so that they read
// abc and acd.
func (w *writer) pair(first, second uint32) (i, j int, ok bool) {
	g, _ := w.mesh.IDs.Split(first)
	if h, _ := w.mesh.IDs.Split(second); g != h {
		return 0, 0, false
	}
	p, q := w.corners(first), w.corners(second)
	for i := range 3 {
		for j := range 3 {
			if p[i] == q[j] && p[(i+2)%3] == q[(j+1)%3] {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// quad writes a leaf. A lone triangle gets d = c, which makes the second a line.
func (w *writer) quad(row uint32, triangles []bvh.Box) {
	p := w.corners(triangles[0].ID)
	i, j, d := 0, 0, p[2]
	var ids [4]uint32
	ids[2], ids[0] = w.ids(triangles[0].ID)
	if len(triangles) == 2 {
		i, j, _ = w.pair(triangles[0].ID, triangles[1].ID)
		d = w.corners(triangles[1].ID)[(j+2)%3]
		_, ids[1] = w.ids(triangles[1].ID)
	}
	for k := range 3 {
		w.set(row+uint32(k), p[(i+k)%3], math.Float32bits(d[k]))
	}
	ids[3] = uint32(i | j<<2)
	copy(w.words[4*(row+3):], ids[:])
}
