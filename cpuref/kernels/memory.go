package kernels

import (
	"math"
	"math/bits"
	"unsafe"

	"example.com/rtbench/cpuref/bvh"
	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
)

// Tuning, measured with AVX2. No setting can change an answer.
const (
	// slots is how many rays a wave has in flight: enough to hide a cache miss,
	// few enough for their state and prefetched records to stay in the L1 cache.
	slots = 40
	// enough is how many rays must wait for a leaf or an instance before their
	// loop is worth its mispredicted end.
	enough = slots / 4

	// A packet traces rays together if there are minRays whose directions differ
	// by under angle and whose origins by under reach times the tree's grain. It
	// leaves them to the wave once it has cost about what that would.
	minRays      = 6
	angle, reach = 0.1, 0.3
	stepsPerRay  = 16
)

// aligned returns n bytes that start on a cache line.
func aligned(n int) unsafe.Pointer {
	p := unsafe.Pointer(&make([]byte, n+64)[0])
	return unsafe.Add(p, -uintptr(p)&63)
}

func newCommon(t *wide.Tree) state.Common {
	c := state.Common{Arena: unsafe.Pointer(&t.Words[0]), HighIDs: unsafe.Pointer(unsafe.SliceData(t.HighIDs)), Root: t.Root}
	for i := range uint32(len(c.Lanes)) {
		c.Sign[i], c.Magnitude[i], c.Ones[i] = 1<<31, 1<<31-1, 1<<32-1
		c.One[i], c.Infinity[i] = math.Float32bits(1), math.Float32bits(float32(math.Inf(1)))
		c.Padding[i], c.Clamp[i] = math.Float32bits(bvh.Padding), math.Float32bits(clamp)
		c.Lanes[i], c.Nibbles[i], c.LaneBits[i] = i, 4*i, 1<<i
		for side := range c.Sides {
			c.Sides[side][i] = 1 << side
		}
	}
	vector := uint32(4 * t.Width)
	for set := range uint32(8) {
		main := uint32(bits.TrailingZeros32(set | 4))
		c.Octants[set].Shift = 4 * set
		c.Axes[set].Order = [4]uint32{(main + 1) % 3, (main + 2) % 3, main, main}
		for k := range uint32(3) {
			c.Octants[set].Planes[k] = (wide.NodePlanes + 2*k + set>>k&1) * vector
			c.Axes[set].Offsets[k] = (wide.LeafVertices + c.Axes[set].Order[k]) * vector
		}
	}
	for mask := range c.Compress {
		for lane := 7; lane >= 0; lane-- {
			if mask>>lane&1 != 0 {
				c.Compress[mask] = c.Compress[mask]<<4 | uint32(lane)
			}
		}
	}
	return c
}

// stackBytes is the size of a stack that no ray can overflow. A push stores a
// whole vector, whatever it keeps of it.
func stackBytes(t *wide.Tree) int { return (4*(1+t.Stack+2*state.ListLength+t.Width) + 63) &^ 63 }

// large makes Go start an object on a page, which keeps its vectors within cache lines.
type large [32 << 10]byte

// newWave returns the wave kernel's state, and the offsets of its slots.
func newWave(t *wide.Tree) (w *state.Wave, idle []uint32) {
	stack, head := stackBytes(t), int(unsafe.Sizeof(state.Slot{}))
	stride := (head + 2*stack) | 64 // an odd number of lines spreads slots over the cache's sets
	w = &new(struct {
		state.Wave
		_ large
	}).Wave
	w.Common, w.Slots, w.Enough = newCommon(t), aligned(slots*stride+stack), enough
	w.Keys = unsafe.Add(w.Slots, stack)
	for i := range slots {
		idle = append(idle, uint32(i*stride))
		*(*wide.Ref)(unsafe.Add(w.Slots, i*stride+head)) = wide.KindDone
	}
	return w, idle
}

func newPacket(t *wide.Tree) *state.Packet {
	big := new(struct {
		state.Packet
		_ large
	})
	big.Packet = state.Packet{
		Common: newCommon(t), Stack: aligned(stackBytes(t)), Keys: aligned(stackBytes(t)),
		MinRays: minRays, StepsPerRay: stepsPerRay, Angle: angle, Reach: t.Grain * reach,
	}
	return &big.Packet
}
