// Package state declares the memory that the assembly kernels work in. Their
// generator takes its offsets from here, so each layout is written once.
package state

import (
	"unsafe"

	"example.com/rtbench/scenes"
)

// Vector is a constant as wide as the widest kernel.
type Vector [16]uint32

// Octant holds what a box test needs to know of a ray's direction signs.
type Octant struct {
	Planes [3]uint32 // byte offset in a node of each axis's near planes
	Shift  uint32    // of this octant's nibble in a node's order
}

// Axes is the order in which the triangle test reads the axes: z is the one
// along which the ray moves most, and x and y follow it cyclically.
type Axes struct {
	Order   [4]uint32 // x, y, z, z
	Offsets [4]uint32 // of those coordinates in a leaf, in bytes
}

// Tables are the kernels' constants. Each thread has a copy, within reach of
// the register that points to its state.
type Tables struct {
	Sign, Magnitude, One, Infinity, Ones Vector
	Lanes, Nibbles, LaneBits             Vector // i, 4i and 1<<i in lane i
	Padding, Clamp                       Vector
	Sides                                [4]Vector // 1, 2, 4, 8

	Octants [8]Octant // by the direction's sign bits
	Axes    [8]Axes   // by the set of axes along which the ray moves most
	// Compress lists the set bits of each 8-bit mask as nibbles. AVX2 has no
	// instruction for it.
	Compress [256]uint32
}

// Common starts the state of both kernels.
type Common struct {
	Tables
	Arena   unsafe.Pointer
	HighIDs unsafe.Pointer
	Root    uint32
	_       [44]byte
}

// MaxSlots is the most rays that a wave can have in flight.
const MaxSlots = 64

// Slot is a ray in flight. Its stack of references follows it in memory, and
// then the distances at which the ray enters them.
type Slot struct {
	// Box test, for world space and then object space: t = plane*Rcp + Near or Far.
	// The split keeps the two spaces 32 bytes apart, which an address can select.
	Front [2]struct{ Rcp, Near [4]float32 }
	Back  [2]struct {
		Far [4]float32
		Octant
	}
	Ray scenes.Ray // TMax shrinks as hits are found

	// Triangle test, in the order of Axes.
	Origin  [4]float32
	Shear   [4]float32
	Offsets [4]uint32

	// The best hit: u = V/Det and v = W/Det.
	V, W, Det float32
	ID        uint32
	Instance  uint32

	Current uint32 // the instance that object space belongs to
	Index   uint32 // of the ray
	Mask    uint32
	Top     uint32 // offset from Wave.Slots of the stack's first free entry
	_       [3]uint32
}

// Candidate is a leaf's answer for a ray, kept until it is committed.
type Candidate struct{ T, V, W, Det [16]float32 }

// Batch is the most rays that a wave is given at once.
const Batch = 4096

// CutRays is how many successive rays share a cut.
const CutRays = 256

// Cut is where a group of rays begins.
type Cut struct {
	// A ray that stays inside this box tests List, or if that is 0, visits First.
	Lo, Hi      [4]float32
	First, List uint32
	_           [2]uint32
}

// ListLength is the most entries of a list.
const ListLength = 64

// List is a flat array of boxes that stands for the top of a tree.
type List struct {
	Length uint64 // a whole number of vectors
	Count  uint64
	Refs   [ListLength + 28]uint32
	// Planes are those of a node, for each vector of entries.
	Planes [6 * ListLength]uint32
}

// Wave is the state of the kernel for incoherent rays.
type Wave struct {
	Common
	Candidates [MaxSlots + 1]Candidate
	// Each slot waits in the queue for the kind of record that it visits next.
	QueueSlots [4][MaxSlots + 16]uint32 // offsets from Slots
	QueueRefs  [4][MaxSlots + 16]uint32
	Lengths    [4]uint64
	Hitters    [MaxSlots + 2]uint32 // for each candidate, its place in the leaf queue

	HitBits [MaxSlots + 2]uint32 // for each ray in the node queue, the children that it hits
	Enough  uint64               // a queue that is longer is worked off

	Cuts [Batch / CutRays]Cut

	Slots, Keys unsafe.Pointer // Keys+Top is to distances as Slots+Top is to references

	Rays, Controls, Hits unsafe.Pointer
	ControlStride        uint64         // in bytes; 0 when all rays share one
	List                 unsafe.Pointer // indices of the rays to trace
	Next, End            uint64         // in List
}

// PacketRays is the size of a packet.
const PacketRays = 64

// Row is one float for each ray of a packet.
type Row [PacketRays]float32

// Space is a packet in world or object space.
type Space struct {
	NegOrigin, Direction, Rcp [3]Row
	TMin                      Row // infinite for rays that are not in this space

	// The box test of the whole packet: t = plane*Rcp + offset.
	NearRcp, Near, FarRcp, Far [4]float32
	Pads                       [4]float32 // moves a far plane outwards
	Octant
	Active uint64
	Limit  float32 // the largest TMax among the active rays
	_      [20]byte
}

// Packet is the state of the kernel for coherent rays.
type Packet struct {
	Common
	Spaces     [2]Space
	TMin, TMax Row
	V, W, Det  Row // V and W become u and v when the packet ends
	ID         [PacketRays]uint32
	Instance   [PacketRays]uint32

	// Triangle test, in the order of Axes.
	NegOrigin, Shear [3]Row
	Corners          [3][3]Vector // of the current triangle
	Triangle         Vector       // its id
	Current          Vector       // the instance
	// The packet as a beam: at depth z its rays are within Radius + |z|*Spread
	// of the ray with NegCentre and Slope.
	NegCentre, Slope, Radius, Spread [4]float32
	Offsets                          [4]uint32
	Bounds                           [4][4]float32 // scratch

	Stack, Keys unsafe.Pointer
	Rays        unsafe.Pointer

	// A call picks from Todo the rays that resemble its first: Spaces[0] then
	// holds them, and Cluster lists them. It traces them if there are at least
	// MinRays, and gives up when Budget, the work left for them, runs out.
	Todo, Cluster uint64
	MinRays       uint64
	StepsPerRay   uint64
	Budget        int64
	Allowed       uint64 // the rays that the next instance may take
	Hit           uint64 // scratch: the rays that hit the current leaf
	Mask          uint32
	Angle, Reach  float32 // how far directions, relatively, and origins may differ
}
