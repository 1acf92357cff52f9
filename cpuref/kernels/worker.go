package kernels

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
)

// Batch is the most rays that one call of Trace takes. A wave runs partly
// empty at the end of each, so it should not be much smaller.
const Batch = state.Batch

// Worker traces rays on one thread.
type Worker struct {
	kernel Kernel
	single single
	wave   *state.Wave
	cutter cutter
	idle   []uint32
	packet *state.Packet
	list   []uint32 // the rays left for the wave
}

// NewWorker returns a worker for a scene whose tree has the kernel's width.
func (k Kernel) NewWorker(s *Scene, number int) *Worker {
	w := &Worker{kernel: k, single: single{Scene: s}, cutter: cutter{tree: s.Tree, scratch: s.Tree.Scratch[number]}}
	if k.load != nil {
		w.wave, w.idle = newWave(s.Tree)
		w.packet, w.list = newPacket(s.Tree), make([]uint32, 0, Batch)
	}
	return w
}

// Plain reports whether the assembly can trace every ray of a set as it is.
// Trace then need not look at each one.
func Plain(set *scenes.RaySet) bool {
	for i := range set.Rays {
		if !plain(&set.Rays[i], set.Control(i)) {
			return false
		}
	}
	return true
}

func plain(r *scenes.Ray, c scenes.Control) bool {
	return r.Valid(c) && c.Flags()&scenes.Culling == 0 && ordinary(r)
}

// Trace answers up to Batch rays. allPlain may be set only if Plain says so.
func (w *Worker) Trace(set *scenes.RaySet, allPlain bool, hits []scenes.Hit) {
	hits, w.list = hits[:len(set.Rays)], w.list[:0]
	for lo := 0; lo < len(hits); lo += state.PacketRays {
		n := min(state.PacketRays, len(hits)-lo)
		todo := uint64(1)<<n - 1
		if !allPlain || w.wave == nil {
			todo = w.traceSingly(set, lo, n, hits)
		}
		if n == state.PacketRays && todo != 0 && alike(set.Rays[lo:], set.Controls[min(lo, len(set.Controls)-1):]) {
			todo = w.tracePacket(set, lo, todo, hits)
		}
		for ; todo != 0; todo &= todo - 1 {
			w.list = append(w.list, uint32(lo+bits.TrailingZeros64(todo)))
		}
	}
	if len(w.list) > 0 {
		w.traceWave(set, hits)
	}
	if !set.Occlusion {
		w.single.resolve(hits)
	}
}

// traceSingly answers the rays that the assembly cannot, and returns the rest.
func (w *Worker) traceSingly(set *scenes.RaySet, lo, n int, hits []scenes.Hit) (rest uint64) {
	for i := lo; i < lo+n; i++ {
		r, c, h := &set.Rays[i], set.Control(i), scenes.Miss()
		if w.wave != nil && plain(r, c) {
			rest |= 1 << (i - lo)
			continue
		}
		if r.Valid(c) {
			h = w.single.trace(r, c, set.Occlusion)
		}
		if !set.Occlusion {
			hits[i] = h
		} else if hits[i].T = h.T; h.Found() {
			hits[i].T = 0
		}
	}
	return rest
}

// alike is a quick first look at whether a packet is worth trying: some
// neighbours must point the same way, and all rays must share a mask.
func alike(rays []scenes.Ray, controls []scenes.Control) bool {
	for _, c := range controls[:min(len(controls), state.PacketRays)] {
		if c.Mask() != controls[0].Mask() {
			return false
		}
	}
	for _, i := range [...]int{2, 30, 60} {
		a, b := &rays[i].Direction, &rays[i+1].Direction
		if gap := [3]float32{a[0] - b[0], a[1] - b[1], a[2] - b[2]}; largest(&gap) < largest(a)*angle/2 {
			return true
		}
	}
	return false
}

func query(set *scenes.RaySet) int {
	if set.Occlusion {
		return 1
	}
	return 0
}

// tracePacket traces the clusters among a packet's rays, and returns the rays
// that are in none.
func (w *Worker) tracePacket(set *scenes.RaySet, lo int, todo uint64, hits []scenes.Hit) (rest uint64) {
	const tries = 3
	p, raw := w.packet, (*byte)(unsafe.Pointer(w.packet))
	p.Rays, p.Mask = unsafe.Pointer(&set.Rays[lo]), uint32(set.Control(lo))
	w.kernel.load(raw)
	var done uint64
	p.Todo = todo
	for failures := 0; failures < tries && bits.OnesCount64(p.Todo) >= minRays; p.Todo &^= p.Cluster {
		if w.kernel.packet[query(set)](raw) {
			done |= p.Cluster
		} else {
			failures++
		}
	}

	// The wave overwrites whatever is written here for the other rays.
	out, infinity := (*[state.PacketRays]scenes.Hit)(hits[lo:]), math.Float32bits(scenes.Miss().T)
	for i := 0; i < len(out) && done != 0; i++ {
		miss, h := uint32(int32(p.ID[i])>>31), &out[i]
		switch {
		case todo>>i&1 == 0:
		case set.Occlusion:
			h.T = math.Float32frombits(infinity & miss)
		default:
			h.T, h.U, h.V = math.Float32frombits(math.Float32bits(p.TMax[i])&^miss|infinity&miss), p.V[i], p.W[i]
			h.Instance, h.Geometry, h.Primitive = p.Instance[i], miss, p.ID[i]
		}
	}
	return todo &^ done
}

func (w *Worker) traceWave(set *scenes.RaySet, hits []scenes.Hit) {
	v := w.wave
	w.cutter.reset()
	for first := 0; first < len(w.list); {
		group := int(w.list[first]) / state.CutRays
		n, _ := slices.BinarySearch(w.list[first:], uint32(group+1)*state.CutRays)
		if v.Cuts[group] = (state.Cut{First: v.Root}); n >= state.CutRays/2 {
			v.Cuts[group] = w.cutter.cut(set.Rays[group*state.CutRays : min((group+1)*state.CutRays, len(set.Rays))])
		}
		first += n
	}
	v.Rays, v.Controls, v.Hits = unsafe.Pointer(&set.Rays[0]), unsafe.Pointer(&set.Controls[0]), unsafe.Pointer(&hits[0])
	v.ControlStride = uint64(min(len(set.Controls)-1, 1)) * uint64(unsafe.Sizeof(set.Controls[0]))
	v.List, v.Next, v.End = unsafe.Pointer(&w.list[0]), 0, uint64(len(w.list))
	v.Lengths[wide.KindDone] = uint64(copy(v.QueueSlots[wide.KindDone][:], w.idle))
	w.kernel.wave[query(set)]((*byte)(unsafe.Pointer(v)))
}
