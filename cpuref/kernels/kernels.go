// Package kernels traverses a wide tree. Coherent rays go through a packet
// kernel and the rest through a wave kernel, both in generated assembly; a plain
// Go kernel serves other CPUs, and rays with culling flags or extreme scales.
//
// All kernels do the same float32 arithmetic on a ray and a triangle, cull
// boxes conservatively, and give ties to the lowest ids. So a ray's closest
// hit does not depend on the kernel, the tree or the other rays of its batch.
package kernels

import (
	"fmt"
	"slices"
	"strings"

	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
)

//go:generate go run -tags purego ../internal/avogen -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernels

// Kernel is the traversal code for one instruction set.
type Kernel struct {
	Name  string
	Width int // of the trees that it reads

	// By query: closest hit, then occlusion. They are nil for plain Go.
	wave   [2]func(*byte)
	packet [2]func(*byte) bool
	load   func(*byte)
}

// Available returns the kernels that this CPU can run, fastest first.
func Available() []Kernel { return append(assembly(), Kernel{Name: "go", Width: 8}) }

// Find returns the kernel with a name, or the fastest if the name is empty.
func Find(name string) (Kernel, error) {
	var names []string
	for _, k := range Available() {
		if name == "" || strings.EqualFold(name, k.Name) {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Kernel{}, fmt.Errorf("this CPU has no %q kernel: choose from %s", name, strings.Join(names, ", "))
}

// Scene is a tree with the scene that it was built from.
type Scene struct {
	Tree *wide.Tree
	TLAS *scenes.TLAS

	ids []scenes.FlatIDs // by BLAS
	// split has an entry for each instance and one for misses. It is nil if no
	// BLAS has several geometries: flat ids are then primitive ids.
	split []split
}

type split struct {
	last uint32 // the last flat id of the first geometry
	many bool   // whether that is not enough to tell the geometry
}

// NewScene pairs a tree with its scene.
func NewScene(tree *wide.Tree, tlas *scenes.TLAS) *Scene {
	s := &Scene{Tree: tree, TLAS: tlas, ids: make([]scenes.FlatIDs, len(tlas.BLASes))}
	for i, b := range tlas.BLASes {
		s.ids[i] = b.FlatIDs()
	}
	if slices.ContainsFunc(s.ids, func(ids scenes.FlatIDs) bool { return len(ids) > 2 }) {
		s.split = slices.Repeat([]split{{last: scenes.None}}, len(tlas.Instances)+1)
		for i := range tlas.Instances {
			if ids := s.ids[tlas.Instances[i].BLAS]; len(ids) > 2 {
				s.split[i] = split{ids[1] - 1, len(ids) > 3 || ids[1] == 0}
			}
		}
	}
	return s
}

// resolve turns the flat ids of hits into geometries and primitives.
func (s *Scene) resolve(hits []scenes.Hit) {
	if s.split == nil {
		return
	}
	for i := range hits {
		h := &hits[i]
		// A miss takes the last entry, and keeps its ids. Hits follow no pattern,
		// so the common case of two geometries or fewer has no branch.
		e := &s.split[min(int(h.Instance), len(s.split)-1)]
		if e.many {
			h.Geometry, h.Primitive = s.ids[s.TLAS.Instances[h.Instance].BLAS].Split(h.Primitive)
			continue
		}
		second := uint32((int64(e.last) - int64(h.Primitive)) >> 63)
		h.Geometry, h.Primitive = h.Geometry-second, h.Primitive-(e.last+1)&second
	}
}

// ordinary reports whether a valid ray's magnitudes suit the assembly, which
// multiplies origins by reciprocals of clamped directions.
func ordinary(r *scenes.Ray) bool {
	const bias = 127
	length, distance := scenes.MaxMagnitude(&r.Direction)>>24, scenes.MaxMagnitude(&r.Origin)>>24
	return length >= bias-30 && length <= bias+30 && distance <= bias+45
}
