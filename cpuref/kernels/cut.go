package kernels

import (
	"math"
	"slices"
	"unsafe"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// cutter makes cuts.
//
// Most nodes that a secondary ray visits are those around its origin, and its
// neighbours visit the same ones whatever their directions. A cut opens those
// nodes once for a group of rays, and lists what hangs off them, nearest last.
// Each ray then tests the list in one step. Any cut through the tree is right
// for any ray; the point that it is made for only decides how good it is.
type cutter struct {
	tree    *wide.Tree
	scratch wide.Ref // memory in the arena, so that references can lead to it
	used    int      // words of it

	// While the point stays inside these boxes, the last cut is as good as a new one.
	last  state.Cut
	cores []core
}

// core is the box that the opened nodes of one space have in common.
type core struct {
	instance *wide.Instance // nil for the world
	lo, hi   [3]float32
}

// cutInstances is the most instances that a cut opens.
const cutInstances = 4

var everywhere = geom.Box{}.Padded(math.Inf(1))

func (c *cutter) reset() { c.used, c.cores = 0, c.cores[:0] }

// cut returns the cut for a group of rays, or just the root if their origins are scattered.
func (c *cutter) cut(rays []scenes.Ray) state.Cut {
	const listWords = int(unsafe.Sizeof(state.List{}) / 4)
	n := len(rays)
	gap := func(i, j int) float64 { return geom.Widen(rays[i].Origin).Sub(geom.Widen(rays[j].Origin)).MaxAbs() }
	// Origins are coherent if neighbours are much closer than rays far apart in the group.
	// The two pairs are out of step, so that both cannot straddle a tile's rows.
	if n < state.PacketRays || 4*min(gap(n/2+2, n/2+3), gap(n/4+5, n/4+6)) > min(gap(0, n/2), gap(n/4, n-1), gap(n/2, n-1)) {
		return state.Cut{First: c.tree.Root}
	}
	middle := &rays[n/2]
	point, reach := geom.Widen(middle.Origin), everywhere
	// Short rays need only what is near. One that leaves this box starts at the root.
	length := float64(middle.TMax) * geom.Widen(middle.Direction).Len()
	near := geom.Box{Lo: point, Hi: point}.Padded(length + min(length, max(gap(0, n/2), gap(n/2, n-1))))
	if near.Lo.Finite() && near.Hi.Finite() && !near.Empty() { // the rays that it comes from may be endless or invalid
		reach = near
	}
	if c.serves(point, reach) {
		return c.last
	}
	if c.used+(1+cutInstances)*(listWords+32) > wide.ScratchWords {
		return state.Cut{First: c.tree.Root}
	}
	if c.cores = c.cores[:0]; reach != everywhere {
		reach = reach.Padded(reach.Size().X / 10) // so that it may serve the next groups too
	}
	c.last = state.Cut{First: c.tree.Root, Lo: lanes(reach.Lo), Hi: lanes(reach.Hi)}
	c.last.List = c.list(c.tree.Root, nil, point, reach)
	// With one entry, a ray gains nothing from the list: it can go straight there.
	if list := (*state.List)(unsafe.Pointer(&c.tree.Words[wide.Offset(c.last.List)])); list.Count == 1 {
		c.last.First, c.last.List = list.Refs[0], 0
	}
	return c.last
}

func lanes(v geom.Vec) [4]float32 { return [4]float32{float32(v.X), float32(v.Y), float32(v.Z)} }

func (c *cutter) serves(point geom.Vec, reach geom.Box) bool {
	held := geom.Box{Lo: geom.Widen([3]float32(c.last.Lo[:])), Hi: geom.Widen([3]float32(c.last.Hi[:]))}
	grown := held
	if grown.Merge(reach); len(c.cores) == 0 || grown != held {
		return false
	}
	for i := range c.cores {
		core := &c.cores[i]
		p := point
		if core.instance != nil {
			p = inverse(core.instance).Direction(p.Sub(geom.Widen(core.instance.T)))
		}
		for k, x := range p.Narrow() {
			if x < core.lo[k] || x > core.hi[k] {
				return false
			}
		}
	}
	return true
}

func inverse(in *wide.Instance) *geom.Affine {
	return &geom.Affine{X: geom.Widen(in.X), Y: geom.Widen(in.Y), Z: geom.Widen(in.Z)}
}

func (c *cutter) alloc(bytes int) (wide.Ref, unsafe.Pointer) {
	ref := c.scratch + wide.Ref(c.used/2)
	c.used += (bytes + 127) / 128 * 32
	return ref, unsafe.Pointer(&c.tree.Words[wide.Offset(ref)])
}

// list writes the list of one space, and returns its reference.
func (c *cutter) list(root wide.Ref, in *wide.Instance, point geom.Vec, reach geom.Box) wide.Ref {
	if reach != everywhere {
		// The margin is well above the rounding of the ray's end, its transform and its hits.
		reach = reach.Padded(reach.MaxAbs() * 0x1p-16)
	}
	if in != nil {
		m, t := inverse(in), geom.Widen(in.T)
		if point = m.Direction(point.Sub(t)); reach != everywhere {
			reach = m.Box(geom.Box{Lo: reach.Lo.Sub(t), Hi: reach.Hi.Sub(t)}.Padded(t.MaxAbs() * 0x1p-16))
		}
	}
	f := frontier{words: c.tree.Words, width: c.tree.Width, point: point.Narrow(), lo: reach.Lo.Narrow(), hi: reach.Hi.Narrow()}
	c.cores = append(c.cores, f.gather(root))
	c.cores[len(c.cores)-1].instance = in
	entries := f.entries[:f.count]
	slices.Sort(entries)

	width := c.tree.Width
	vectors := max(1, (len(entries)+width-1)/width)
	ref, memory := c.alloc(int(unsafe.Offsetof(state.List{}.Planes)) + vectors*6*4*width)
	list := (*state.List)(memory)
	list.Length, list.Count = uint64(vectors*width), uint64(len(entries))
	for i := range vectors * width {
		planes := list.Planes[i/width*6*width+i%width:]
		if i >= len(entries) {
			for k := range 3 {
				planes[2*k*width], planes[(2*k+1)*width] = 0x7f800000, 0xff800000
			}
			continue
		}
		e := entries[len(entries)-1-i]
		lane := c.tree.Words[uint32(e):]
		for plane := range 6 {
			planes[plane*width] = lane[plane*width]
		}
		list.Refs[i] = lane[wide.NodeChildren*width]
	}
	for i := 0; i < len(entries) && entries[i]>>32 == 0 && len(c.cores) <= cutInstances; i++ {
		if child := &list.Refs[len(entries)-1-i]; *child&wide.KindMask == wide.KindInstance {
			original := (*wide.Instance)(unsafe.Pointer(&c.tree.Words[wide.Offset(*child)]))
			ref, memory := c.alloc(int(unsafe.Sizeof(*original)))
			opened := (*wide.Instance)(memory)
			*opened, *child = *original, ref|wide.KindInstance
			opened.List = c.list(original.Root, original, point, reach)
		}
	}
	return ref | root&wide.InObject
}

// frontier is the children of the opened nodes that are not opened themselves.
type frontier struct {
	words         []uint32
	width         int
	point, lo, hi [3]float32
	// An entry is the child's squared distance, above the index of its lane.
	entries [state.ListLength]uint64
	count   int
}

// gather opens the nodes that hold the point, from the top, while they fit.
func (f *frontier) gather(root wide.Ref) core {
	common := core{lo: everywhere.Lo.Narrow(), hi: everywhere.Hi.Narrow()}
	f.open(root)
	for i := 0; i < f.count && f.count-1+f.width <= len(f.entries); i++ {
		lane := f.words[uint32(f.entries[i]):]
		child := lane[wide.NodeChildren*f.width]
		if f.entries[i]>>32 != 0 || child&wide.KindMask == wide.KindLeaf {
			continue
		}
		for k := range 3 {
			common.lo[k] = max(common.lo[k], math.Float32frombits(lane[2*k*f.width]))
			common.hi[k] = min(common.hi[k], math.Float32frombits(lane[(2*k+1)*f.width]))
		}
		if child&wide.KindMask == wide.KindNode {
			f.count = i + copy(f.entries[i:], f.entries[i+1:f.count])
			f.open(child)
			i--
		}
	}
	return common
}

func (f *frontier) open(node wide.Ref) {
	first := wide.Offset(node)
	planes := unsafe.Slice((*float32)(unsafe.Pointer(&f.words[first])), wide.NodeChildren*f.width)
	for lane := range f.width {
		var distance float32
		var outside uint32
		for k := range 3 {
			lo, hi := planes[2*k*f.width+lane], planes[(2*k+1)*f.width+lane]
			gap := math.Float32frombits(uint32(max(0, int32(math.Float32bits(lo-f.point[k])), int32(math.Float32bits(f.point[k]-hi)))))
			distance += gap * gap
			outside |= math.Float32bits(hi-lo) | math.Float32bits(hi-f.lo[k]) | math.Float32bits(f.hi[k]-lo)
		}
		if outside>>31 == 0 {
			f.entries[f.count] = uint64(math.Float32bits(distance))<<32 | uint64(first+lane)
			f.count++
		}
	}
}
