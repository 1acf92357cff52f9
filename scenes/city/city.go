// Package city generates a synthetic town that loads a tracer as a game's
// street does: unique buildings, pavements, signs and cables, and a kit of
// facade parts, props, cars and foliage that is placed many times over, rotated,
// scaled and overlapping. Lengths are in metres and y is up.
//
// The same Spec gives the same bytes on every machine; see package geom.
package city

import (
	"fmt"
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// Spec is the shape of a city. Its counts are met exactly.
type Spec struct {
	Instances     int
	BLASes        int
	SingleUse     int // BLASes with one instance
	MostInstances int // of one BLAS
	Seed          uint64
}

// Specs are the built-in cities. The numbered ones have the counts of the three
// Cyberpunk 2077 frames in J. Profota and J. Bittner, "Towards Ray Tracing
// Benchmark Using Video Games Data Extraction".
var Specs = map[string]Spec{
	"city":   {Instances: 2400, BLASes: 250, SingleUse: 160, MostInstances: 120, Seed: 0},
	"city-1": {Instances: 38613, BLASes: 6878, SingleUse: 3468, MostInstances: 511, Seed: 1},
	"city-2": {Instances: 29715, BLASes: 4677, SingleUse: 2785, MostInstances: 788, Seed: 2},
	"city-3": {Instances: 35344, BLASes: 4637, SingleUse: 2634, MostInstances: 925, Seed: 3},
	// Ten times city-2, for a working set that no cache holds.
	"city-large": {Instances: 297150, BLASes: 46770, SingleUse: 27850, MostInstances: 7880, Seed: 4},
}

// part is one BLAS: how to model it, and where its instances go.
type part struct {
	name   string
	model  func(*mesh)
	places []geom.Affine
}

// Generate returns the city with a name and a shape.
func Generate(name string, spec Spec) (*scenes.Scene, error) {
	kit, copies := spec.BLASes-spec.SingleUse, spec.Instances-spec.SingleUse
	if spec.SingleUse < uniquePerBlock || kit < 1 || spec.MostInstances < 2 || spec.Instances > scenes.MaxInstances ||
		copies < spec.MostInstances+2*(kit-1) || copies > spec.MostInstances*kit {
		return nil, fmt.Errorf("no city has the counts %+v", spec)
	}
	t := newTown(spec)
	parts := append(t.unique(spec.SingleUse), t.kit(useCounts(kit, copies, spec.MostInstances))...)

	tlas := &scenes.TLAS{BLASes: make([]*scenes.BLAS, len(parts)), Instances: make([]scenes.Instance, 0, spec.Instances)}
	meshes := make([]mesh, parallel.Threads(0))
	parallel.For(len(parts), 1, func(worker, i, _ int) {
		m := &meshes[worker]
		m.begin(geom.NewRand(spec.Seed, uint64(1+i)))
		parts[i].model(m)
		tlas.BLASes[i] = m.finish(fmt.Sprintf("%s-%d", parts[i].name, i))
	})
	for i, p := range parts {
		for _, place := range p.places {
			tlas.Instances = append(tlas.Instances, scenes.Place(i, place))
		}
	}
	scene := scenes.Still(name, tlas, t.camera())
	scene.Synthetic = true
	return scene, nil
}

// useCounts shares total instances among n BLASes as games do: the first has
// most, and the rest fall off with their rank, down to 2.
func useCounts(n, total, most int) []int {
	counts := make([]int, n)
	fill := func(knee float64) (sum int) {
		for i := range counts {
			counts[i] = 2 + int(float64(most-2)*(knee/(knee+float64(i))))
			sum += counts[i]
		}
		return sum
	}
	lo, hi := 1e-9, 1e9
	for range 100 {
		if mid := math.Sqrt(lo * hi); fill(mid) <= total {
			lo = mid
		} else {
			hi = mid
		}
	}
	for i, left := 0, total-fill(lo); left > 0; i = (i + 1) % n {
		if counts[i] < most {
			counts[i]++
			left--
		}
	}
	return counts
}
