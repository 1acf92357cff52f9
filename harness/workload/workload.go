// Package workload makes the standard ray sets of a scene. The same scene and
// settings give the same bytes on every machine, since the reference's hits are
// canonical and all other arithmetic goes through package geom.
package workload

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// Version changes whenever any workload's rays do, since scores depend on them.
const Version = 1

// Kinds are the workloads, in the order in which they run.
var Kinds = []string{"primary", "shadow", "ao", "reflection", "diffuse", "scatter"}

// Sun is the direction of shadow rays.
var Sun = geom.V(0.28, 0.86, 0.42)

// MaxPixels limits the size of the picture.
const MaxPixels = 1 << 26

// Settings are what a ray set depends on besides the scene.
type Settings struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Seed   uint64 `json:"seed"`
}

// Validate checks the picture's size.
func (s Settings) Validate() error {
	if s.Width < 1 || s.Height < 1 || s.Width > MaxPixels/s.Height {
		return fmt.Errorf("size %dx%d: a picture has from 1 to %d pixels", s.Width, s.Height, MaxPixels)
	}
	return nil
}

// Source makes the ray sets of one scene.
type Source struct {
	Settings
	tlas    *scenes.TLAS
	tracer  *cpuref.Tracer
	camera  func() scenes.Camera
	bounds  func() geom.Box
	primary func() *scenes.RaySet
	hits    func() []scenes.Hit
}

// NewSource returns a source for a TLAS and its tracer. If camera is nil, one
// is chosen. The settings must be valid.
func NewSource(tlas *scenes.TLAS, camera *scenes.Camera, tracer *cpuref.Tracer, settings Settings) *Source {
	s := &Source{tlas: tlas, tracer: tracer, bounds: sync.OnceValue(tlas.Bounds)}
	s.camera = sync.OnceValue(func() scenes.Camera {
		if camera != nil {
			return *camera
		}
		return chooseCamera(tlas, tracer)
	})
	return s.With(settings)
}

// With returns a source of the same scene and view with other settings.
func (s Source) With(settings Settings) *Source {
	s.Settings = settings
	s.primary = sync.OnceValue(func() *scenes.RaySet { return pinhole(s.camera(), s.Width, s.Height) })
	s.hits = sync.OnceValue(func() []scenes.Hit { return s.tracer.Trace(s.primary()) })
	return &s
}

// Rays returns the workload of a kind. The caller must not change it.
func (s *Source) Rays(kind string) (*scenes.RaySet, error) {
	infinity := float32(math.Inf(1))
	bounce := func(p *Surface, r *geom.Rand) geom.Vec { return r.Cosine(p.Normal) }
	switch kind {
	case "primary":
		return s.primary(), nil
	case "shadow":
		return scenes.NewOcclusionSet(s.Secondary(0, infinity, func(*Surface, *geom.Rand) geom.Vec { return Sun })), nil
	case "ao":
		return scenes.NewOcclusionSet(s.Secondary(1, float32(s.bounds().Size().Len()/100), bounce)), nil
	case "reflection":
		return scenes.NewRaySet(s.Secondary(2, infinity, func(p *Surface, _ *geom.Rand) geom.Vec {
			return p.Incoming.Along(p.Normal, -2*p.Incoming.Dot(p.Normal))
		})), nil
	case "diffuse":
		return scenes.NewRaySet(s.Secondary(3, infinity, bounce)), nil
	case "scatter":
		return scenes.NewRaySet(s.scatter(4)), nil
	}
	return nil, fmt.Errorf("no workload is called %q: choose from %s", kind, strings.Join(Kinds, ", "))
}

// Primary returns the primary rays.
func (s *Source) Primary() *scenes.RaySet { return s.primary() }

// PrimaryHits returns the reference's hits for the primary rays.
func (s *Source) PrimaryHits() []scenes.Hit { return s.hits() }

// random returns the stream for one ray of one workload.
func (s *Source) random(workload uint64, ray int) geom.Rand {
	return geom.NewRand(s.Seed, workload<<32|uint64(ray))
}

const grain = 4096

// Secondary returns a ray from each primary hit, in pixel order.
func (s *Source) Secondary(stream uint64, tmax float32, direction func(*Surface, *geom.Rand) geom.Vec) []scenes.Ray {
	primary, hits := s.primary().Rays, s.hits()
	starts := make([]int, 1, len(hits)/grain+2)
	for piece := range slices.Chunk(hits, grain) {
		n := starts[len(starts)-1]
		for i := range piece {
			if piece[i].Found() {
				n++
			}
		}
		starts = append(starts, n)
	}
	rays := make([]scenes.Ray, starts[len(starts)-1])
	parallel.For(len(hits), grain, func(_, lo, hi int) {
		out := starts[lo/grain]
		var p Surface
		var random geom.Rand
		for i := lo; i < hi; i++ {
			if hits[i].Found() {
				p.Meet(s.tlas, &primary[i], &hits[i])
				random = s.random(stream, i)
				rays[out] = scenes.Ray{Origin: p.Lifted.Narrow(), Direction: direction(&p, &random).Narrow(), TMax: tmax}
				out++
			}
		}
	})
	return rays
}

// scatter returns as many rays as there are pixels, from beside random
// triangles in random directions.
func (s *Source) scatter(stream uint64) []scenes.Ray {
	all := newSampler(s.tlas)
	if all.empty() {
		return nil
	}
	rays := make([]scenes.Ray, s.Width*s.Height)
	parallel.For(len(rays), scenes.FetchSize, func(_, lo, hi int) {
		var streams [scenes.FetchSize]geom.Rand
		var spots [scenes.FetchSize]spot
		for i := range hi - lo {
			streams[i] = s.random(stream, lo+i)
		}
		all.sample(streams[:hi-lo], spots[:])
		for i := range hi - lo {
			direction := streams[i].Sphere()
			rays[lo+i] = scenes.Ray{Origin: spots[i].lift(direction).Narrow(), Direction: direction.Narrow(), TMax: float32(math.Inf(1))}
		}
	})
	return rays
}
