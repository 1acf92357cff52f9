package wide

import (
	"math"

	"example.com/rtbench/cpuref/bvh"
)

// storeOrder fills a node's order vector. Rays of each octant visit the
// children as they would visit the binary tree that was collapsed: at every
// split, the side that they reach first along its main axis.
func storeOrder(order []uint32, n *bvh.Node, children []*bvh.Node, lanes *[bvh.MaxWidth]uint32) {
	o := orderer{children: children}
	o.walk(n)
	for i := range children {
		for octant := range 8 {
			order[o.places[i]>>(4*octant)&15] |= lanes[i] << (4 * octant)
		}
	}
	for lane := len(children); lane < len(order); lane++ {
		order[lane] = uint32(lane) * everyOctant
	}
}

// everyOctant has a 1 in the nibble of each octant. Bit k of an octant is set
// if the direction is negative along axis k.
const everyOctant = 0x11111111

var negativeOctants = [3]uint32{0x10101010, 0x11001100, 0x11110000}

type orderer struct {
	children []*bvh.Node
	next     int
	places   [bvh.MaxWidth]uint32 // a nibble for each octant: how many children are farther
}

func (o *orderer) walk(n *bvh.Node) {
	if n == o.children[o.next] {
		o.next++
		return
	}
	lo := o.next
	o.walk(n.Left)
	mid := o.next
	o.walk(n.Right)

	l, r := &n.Left.Box, &n.Right.Box
	var longest uint32 // the gap's magnitude, then its axis, then its sign
	for axis := range 3 {
		gap := math.Float32bits(r.Hi[axis] - r.NegLo[axis] - l.Hi[axis] + l.NegLo[axis])
		longest = max(longest, gap<<1&^7|uint32(axis)<<1|gap>>31)
	}
	rightFirst := negativeOctants[longest>>1&3] ^ longest&1*everyOctant
	for i := lo; i < mid; i++ {
		o.places[i] += (everyOctant ^ rightFirst) * uint32(o.next-mid)
	}
	for i := mid; i < o.next; i++ {
		o.places[i] += rightFirst * uint32(mid-lo)
	}
}
