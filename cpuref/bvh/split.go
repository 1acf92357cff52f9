package bvh

import "math"

// maxBins is the most candidate planes an axis that a split considers, plus one.
const maxBins = 32

// SplitScratch is the working memory of one split. The assembly knows its layout.
type SplitScratch struct {
	Boxes  [maxBins][4]Box // by bin and axis; the fourth axis is padding
	Counts [maxBins][4]int32
	Costs  [maxBins][4]float32 // of everything from this bin upwards

	Low, Scale, LastBin [4]float32 // a centre's bin is min((centre-Low)*Scale, LastBin)
}

// binsFor trades quality for time: near the leaves, sweeping the bins costs
// more than filling them.
func binsFor(n int) int {
	switch {
	case n > 256:
		return maxBins
	case n > 32:
		return 16
	}
	return 8
}

// sampled returns the primitives that choose a split. A few thousand place the
// plane well enough in a range so large that no single one matters.
func sampled(prims []Box, buffer *[]Box) []Box {
	const large, size = 1 << 16, 1 << 12
	if len(prims) <= large {
		return prims
	}
	*buffer = (*buffer)[:0]
	for i := range size {
		*buffer = append(*buffer, prims[i*len(prims)/size+i%16]) // the last term avoids keeping step with a grid
	}
	return *buffer
}

// splitPortable reorders prims so that the first n, which it returns, lie below
// the plane of least SAH cost for a sample of them. A side counts as at least floor primitives,
// because a leaf costs the same however empty it is. It returns 0 if the
// centres cannot be told apart.
func splitPortable(prims, sample []Box, bins int, floor float32, s *SplitScratch) int {
	var low, scale [3]float32
	for axis := range 3 {
		lo, hi := sample[0].centre(axis), sample[0].centre(axis)
		for i := range sample {
			lo, hi = min(lo, sample[i].centre(axis)), max(hi, sample[i].centre(axis))
		}
		low[axis], scale[axis] = lo, float32(bins)*0.999/(hi-lo)
	}
	bin := func(p *Box, axis int) int {
		if x := (p.centre(axis) - low[axis]) * scale[axis]; x < float32(bins) {
			return int(max(x, 0))
		}
		return bins - 1 // not a number: the axis is flat or too long
	}
	for b := range bins {
		s.Boxes[b], s.Counts[b] = [4]Box{noBox(), noBox(), noBox()}, [4]int32{}
	}
	for i := range sample {
		for axis := range 3 {
			b := bin(&sample[i], axis)
			s.Boxes[b][axis].merge(&sample[i])
			s.Counts[b][axis]++
		}
	}

	best, bestAxis, bestBin := float32(math.Inf(1)), 0, 0
	for axis := range 3 {
		box, count := noBox(), int32(0)
		grow := func(b int) float32 {
			box.merge(&s.Boxes[b][axis])
			count += s.Counts[b][axis]
			return box.Area() * max(float32(count), floor) // infinite while empty
		}
		for b := bins - 1; b > 0; b-- {
			s.Costs[b][axis] = grow(b)
		}
		box, count = noBox(), 0
		for b := 1; b < bins; b++ {
			if cost := grow(b-1) + s.Costs[b][axis]; cost < best {
				best, bestAxis, bestBin = cost, axis, b
			}
		}
	}

	n := 0
	for i := range prims {
		if bin(&prims[i], bestAxis) < bestBin {
			prims[i], prims[n] = prims[n], prims[i]
			n++
		}
	}
	return n
}

// unionPortable sets out to the bounds of prims.
func unionPortable(prims []Box, out *Box) {
	*out = prims[0]
	for i := range prims {
		out.merge(&prims[i])
	}
}

// boundPortable sets out[i] to the bounds of triangle i.
func boundPortable(vertices [][3]float32, triangles [][3]uint32, out []Box) {
	for i := range triangles {
		t := &triangles[i]
		a, b, c := &vertices[t[0]], &vertices[t[1]], &vertices[t[2]]
		for k := range 3 {
			out[i].NegLo[k], out[i].Hi[k] = -min(a[k], b[k], c[k]), max(a[k], b[k], c[k])
		}
	}
}

// These are replaced by assembly where the CPU has it.
var (
	split = splitPortable
	union = unionPortable
	bound = boundPortable
)
