// Package render draws a scene's primary hits.
package render

import (
	"image"
	"image/color"
	"math"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// Modes are the ways to colour a picture.
var Modes = []string{"shaded", "blas", "instance", "wrong"}

// Picture is what Draw needs.
type Picture struct {
	TLAS   *scenes.TLAS
	Tracer *cpuref.Tracer
	Source *workload.Source
	Mode   string
	// Classes has the verdict on each primary ray, for the mode "wrong".
	Classes []verify.Class
}

// skySamples is how many rays a pixel sends to find how open its surroundings are.
const skySamples = 8

// Draw lights the scene with the workloads' sun and an open sky.
func Draw(p Picture) *image.RGBA {
	primary, hits := p.Source.Primary(), p.Source.PrimaryHits()
	sunny, open := p.light(hits)

	width, height := p.Source.Width, p.Source.Height
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	workload.Pixels(width, height, func(i, x, y int) {
		c := geom.V(0.75, 0.83, 0.92).Lerp(geom.V(0.25, 0.45, 0.85), max(0, float64(primary.Rays[i].Direction[1])))
		if h := &hits[i]; h.Found() {
			var s workload.Surface
			s.Meet(p.TLAS, &primary.Rays[i], h)
			ambient := (0.12 + 0.88*float64(open[i])/skySamples) * (0.3 + 0.08*s.Normal.Y + 0.05*s.Normal.X - 0.15*s.Normal.Dot(s.Incoming))
			light := geom.V(0.9, 0.97, 1.1).Scale(ambient).Along(geom.V(1, 0.9, 0.72), 0.75*float64(sunny[i])*max(0, s.Normal.Dot(workload.Sun)))
			paint := geom.Scaling(p.paint(h))
			c = paint.Direction(light)
		}
		if p.Classes != nil {
			c = mark(c, p.Classes[i])
		}
		channel := func(x float64) uint8 { return uint8(255 * math.Sqrt(min(x, 1))) }
		img.SetRGBA(x, y, color.RGBA{channel(c.X), channel(c.Y), channel(c.Z), 255})
	})
	return img
}

// light counts, for each pixel, the rays that reach the sun and the open air.
func (p *Picture) light(hits []scenes.Hit) (sunny, open []uint8) {
	sunny, open = make([]uint8, len(hits)), make([]uint8, len(hits))
	answers := make([]scenes.Hit, len(hits))
	count := func(free []uint8, rays []scenes.Ray) {
		p.Tracer.TraceInto(scenes.NewOcclusionSet(rays), answers)
		next := 0
		for i := range hits {
			if hits[i].Found() {
				if !answers[next].Found() {
					free[i]++
				}
				next++
			}
		}
	}
	count(sunny, p.Source.Secondary(0, float32(math.Inf(1)), func(*workload.Surface, *geom.Rand) geom.Vec { return workload.Sun }))
	for sample := range uint64(skySamples) {
		count(open, p.Source.Secondary(100+sample, 1, func(s *workload.Surface, r *geom.Rand) geom.Vec {
			return r.Cosine(s.Normal).Scale(0.1 * s.Distance)
		}))
	}
	return sunny, open
}

func (p *Picture) paint(h *scenes.Hit) geom.Vec {
	hue := func(id uint32, saturation float64) geom.Vec {
		r := geom.NewRand(7, uint64(id))
		return geom.V(0.95, 0.95, 0.95).Lerp(geom.V(r.Float(), r.Float(), r.Float()), saturation)
	}
	switch p.Mode {
	case "blas":
		return hue(p.TLAS.Instances[h.Instance].BLAS, 1)
	case "instance":
		return hue(h.Instance, 1)
	}
	return hue(p.TLAS.Instances[h.Instance].BLAS+h.Geometry<<24, 0.25)
}

// mark shows wrong rays in red and excused ones in yellow, over a grey picture.
func mark(c geom.Vec, class verify.Class) geom.Vec {
	switch class {
	case verify.Wrong:
		return geom.V(1, 0, 0)
	case verify.Edge, verify.IntervalEnd:
		return geom.V(1, 0.8, 0)
	}
	return geom.V(1, 1, 1).Scale(c.Dot(geom.V(0.1, 0.3, 0.05)))
}
