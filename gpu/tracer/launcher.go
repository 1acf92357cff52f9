package tracer

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/shaders"
)

const (
	// pieceRays is the most rays that share a buffer, which bounds allocations.
	pieceRays = 1 << 23
	// A submission is sized, from the last one's speed, to last submitTime: far
	// below the two seconds after which a display driver resets the device.
	submitTime  = 100 * time.Millisecond
	firstSubmit = 1 << 14
)

// launcher holds a ray set on the device and runs a kernel over it.
type launcher struct {
	device *device.Device
	memory *device.Arena
	rays   *scenes.RaySet
	pieces []piece
	hits   []scenes.Hit

	kernel      kernel
	programs    [2]*device.Program // the kernel, and its floor
	budgets     [2]int             // rays in their next submissions
	hash        string
	compileTime time.Duration
}

type piece struct{ rays, controls, hits device.Span }

func (l *launcher) hitBytes() uint64 {
	if l.rays.Occlusion {
		return 4
	}
	return uint64(unsafe.Sizeof(scenes.Hit{}))
}

func (l *launcher) release() {
	l.dropPrograms()
	l.memory.Free()
	l.rays, l.pieces = nil, nil
}

func (l *launcher) dropPrograms() {
	l.programs[0].Free()
	l.programs[1].Free()
	l.programs = [2]*device.Program{}
}

func (l *launcher) upload(rays *scenes.RaySet) (err error) {
	l.release()
	l.rays = rays
	for lo := 0; lo < len(rays.Rays); lo += pieceRays {
		part := rays.Slice(lo, min(lo+pieceRays, len(rays.Rays)))
		var p piece
		if p.rays, err = l.memory.Put(scenes.Bytes(part.Rays), 256); err != nil {
			return err
		}
		if p.controls, err = l.memory.Put(scenes.Bytes(part.Controls), 256); err != nil {
			return err
		}
		if p.hits, err = l.memory.Alloc(uint64(len(part.Rays))*l.hitBytes(), 256); err != nil {
			return err
		}
		l.pieces = append(l.pieces, p)
	}
	return l.device.Flush()
}

// use makes a kernel the one that traces, and compiles it unless only its
// scene's address has changed.
func (l *launcher) use(k kernel) error {
	same := l.programs[0] != nil && k.name == l.kernel.name && k.stack == l.kernel.stack
	if l.kernel = k; same {
		return nil
	}
	l.dropPrograms()
	start := time.Now()
	err := l.compile(0)
	l.compileTime = time.Since(start)
	return err
}

func (l *launcher) compile(floor int) (err error) {
	source := device.Source{Constants: make([]uint32, shaders.Constants), PushBytes: uint32(unsafe.Sizeof(shaders.Push{}))}
	if source.Shaders, l.hash, err = shaders.Load(l.kernel.shaders...); err != nil {
		return err
	}
	c := source.Constants
	c[shaders.Workgroup], c[shaders.Floor], c[shaders.Stack], c[shaders.Control] = workgroup, uint32(floor), uint32(l.kernel.stack), shaders.PerRay
	if len(l.rays.Controls) == 1 {
		c[shaders.Control] = uint32(l.rays.Controls[0])
	}
	if l.rays.Occlusion {
		c[shaders.Occlusion] = 1
	}
	l.programs[floor], err = l.device.Compile(source)
	l.budgets[floor] = firstSubmit
	return err
}

func (l *launcher) trace(pass backend.Pass) (total time.Duration, err error) {
	which := 0
	if pass.Floor {
		which = 1
	}
	if l.programs[which] == nil {
		if err := l.compile(which); err != nil {
			return 0, err
		}
	}
	if _, err := l.device.Run(l.poison); err != nil {
		return 0, err
	}
	for done, all := 0, pass.Rays*pass.Repeat; done < all; {
		// Submissions hold whole passes if they can.
		n := min(l.budgets[which], all-done)
		if left := pass.Rays - done%pass.Rays; n >= left {
			n -= (n - left) % pass.Rays
		}
		elapsed, err := l.device.Run(func(commands vk.CommandBuffer) { l.record(commands, l.programs[which], pass.Rays, done, done+n) })
		if err != nil {
			return 0, err
		}
		fits := float64(n) * float64(submitTime) / float64(max(elapsed, 1))
		l.budgets[which] = max(int(min(fits, 8*float64(l.budgets[which]), 1<<40))&^(workgroup-1), firstSubmit)
		done, total = done+n, total+elapsed
	}
	return total, nil
}

func (l *launcher) poison(commands vk.CommandBuffer) {
	for _, p := range l.pieces {
		vk.CmdFillBuffer(commands, p.hits.Buffer, p.hits.Offset, p.hits.Size, scenes.Poison)
	}
}

// record launches rays [from, to) of repeated passes over the first n rays. A
// barrier ends each pass, so that passes do not overlap.
func (l *launcher) record(commands vk.CommandBuffer, program *device.Program, n, from, to int) {
	for from < to {
		ray := from % n
		p, first := &l.pieces[ray/pieceRays], ray%pieceRays
		count := min(to-from, n-ray, pieceRays-first, program.MaxInvocations(workgroup))
		program.Launch(commands, pushBytes(&shaders.Push{
			Rays:     p.rays.Address + uint64(first)*uint64(unsafe.Sizeof(scenes.Ray{})),
			Controls: p.controls.Address + uint64(first)*4,
			Hits:     p.hits.Address + uint64(first)*l.hitBytes(),
			Scene:    l.kernel.scene, Count: uint32(count),
		}), count, workgroup)
		if from += count; from%n == 0 && from < to {
			device.Barrier(commands)
		}
	}
}

// Hits reads back what the last pass wrote.
func (l *launcher) Hits() ([]scenes.Hit, error) {
	n := len(l.rays.Rays)
	l.hits = slices.Grow(l.hits[:0], n)[:n]
	for i, p := range l.pieces {
		hits := l.hits[i*pieceRays : min((i+1)*pieceRays, n)]
		if !l.rays.Occlusion {
			if err := l.device.Download(scenes.Bytes(hits), p.hits); err != nil {
				return nil, err
			}
			continue
		}
		words := make([]uint32, len(hits))
		if err := l.device.Download(scenes.Bytes(words), p.hits); err != nil {
			return nil, err
		}
		for j, w := range words {
			hits[j].T = math.Float32frombits(w)
		}
		scenes.CompleteOcclusion(hits)
	}
	return l.hits, nil
}
