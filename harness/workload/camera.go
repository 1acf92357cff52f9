package workload

import (
	"math"
	"slices"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

var up = geom.V(0, 1, 0)

// scout looks for a view of a scene that has no camera. It takes y to be up.
type scout struct {
	tlas   *scenes.TLAS
	tracer *cpuref.Tracer
	spots  []spot
	core   geom.Box // where most triangles are: a sky box or a vast ground plane is left out
}

// chooseCamera stands inside a level, and outside anything else. Among its
// candidates it takes the view that shows the most detail.
func chooseCamera(tlas *scenes.TLAS, tracer *cpuref.Tracer) scenes.Camera {
	all := newSampler(tlas)
	if all.empty() {
		return scenes.Camera{Forward: geom.V(0, 0, -1), Up: up, FovY: math.Pi / 3}
	}
	s, random := scout{tlas: tlas, tracer: tracer, spots: make([]spot, 2048)}, []geom.Rand{geom.NewRand(0, 0)}
	for i := range s.spots {
		all.sample(random, s.spots[i:])
	}
	s.core = s.span(len(s.spots) / 50)

	outside, inside, size := s.best(s.outside()), s.best(s.inside()), s.core.Size()
	// A level is wider than it is tall, or hidden from outside by a plain shell.
	wide, shell := min(size.X, size.Z) > geom.Mul(1.5, size.Y), 8*outside.triangles < outside.hits
	if wide && inside.score > geom.Mul(0.5, outside.score) || shell && inside.score > geom.Mul(2, outside.score) {
		return inside.Camera
	}
	return outside.Camera
}

// span returns the box of the spots, less the outermost few on each side.
func (s *scout) span(outliers int) geom.Box {
	var lo, hi [3]float64
	along := make([]float64, len(s.spots))
	for axis := range 3 {
		for i := range along {
			along[i] = s.spots[i].point.Array()[axis]
		}
		slices.Sort(along)
		lo[axis], hi[axis] = along[outliers], along[len(along)-1-outliers]
	}
	return geom.Box{Lo: geom.V(lo[0], lo[1], lo[2]), Hi: geom.V(hi[0], hi[1], hi[2])}
}

// compass returns one of eight level directions, none along an axis.
func compass(i int) geom.Vec {
	sin, cos := geom.SinCos(geom.Mul(math.Pi/4, float64(i)+0.55))
	return geom.V(sin, 0, cos)
}

// outside returns views from a little above that just hold the spots near the core.
func (s *scout) outside() (views []scenes.Camera) {
	const fov, tanHalf, aspect = math.Pi / 4, 0.39, 1.6 // tanHalf leaves a margin
	near, held := s.core.Padded(geom.Mul(0.5, s.core.Size().MaxAbs())), geom.NoBox()
	var points []geom.Vec
	for _, p := range s.spots {
		grown := near
		if grown.Add(p.point); grown == near {
			points = append(points, p.point)
			held.Add(p.point)
		}
	}
	for i := range 8 {
		back := compass(i).Along(up, 0.45).Unit()
		right, distance := up.Cross(back).Unit(), 0.0
		for _, p := range points {
			p = p.Sub(held.Centre())
			distance = max(distance, p.Dot(back)+max(math.Abs(p.Dot(right))/aspect, math.Abs(p.Dot(back.Cross(right))))/tanHalf)
		}
		views = append(views, scenes.Camera{Position: held.Centre().Along(back, distance), Forward: back.Scale(-1), Up: up, FovY: fov})
	}
	return views
}

// inside returns level views from eye height above floors.
func (s *scout) inside() (views []scenes.Camera) {
	const places = 48
	size := s.core.Size()
	eye := geom.Mul(0.025, max(size.X, size.Z))
	for _, p := range s.spots {
		if p.front.Y < 0.9 || len(views) == 8*places {
			continue
		}
		headroom := s.tracer.Trace(scenes.NewRaySet([]scenes.Ray{{Origin: p.lift(up).Narrow(), Direction: up.Narrow(), TMax: float32(eye + eye)}}))
		if headroom[0].Found() {
			continue
		}
		for i := range 8 {
			views = append(views, scenes.Camera{Position: p.point.Along(up, eye), Forward: compass(i), Up: up, FovY: math.Pi / 3})
		}
	}
	return views
}

// sight is what a small picture from a camera shows.
type sight struct {
	scenes.Camera
	hits, triangles int
	// score is the number of triangles, times the pixels that show a front face.
	// Those close to the lens count for less.
	score float64
}

func (s *scout) best(views []scenes.Camera) (best sight) {
	const width, height = 40, 24
	far := geom.Mul(0.1, s.core.Size().MaxAbs())
	var p Surface
	for i, view := range views {
		this, rays, seen, pixels := sight{Camera: view}, pinhole(view, width, height), map[scenes.Hit]bool{}, 1.0
		for j, h := range s.tracer.Trace(rays) {
			if !h.Found() {
				continue
			}
			this.hits++
			seen[scenes.Hit{Instance: h.Instance, Geometry: h.Geometry, Primitive: h.Primitive}] = true
			if p.Meet(s.tlas, &rays.Rays[j], &h); p.Normal.Dot(p.front) > 0 {
				pixels += min(1, p.Distance/far)
			}
		}
		if this.triangles, this.score = len(seen), geom.Mul(float64(len(seen)), pixels); i == 0 || this.score > best.score {
			best = this
		}
	}
	return best
}
