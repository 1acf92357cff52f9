package gltf

import (
	"fmt"

	"example.com/rtbench/scenes"
)

// Primitive modes. Those before these are points and lines.
const (
	modeTriangles = 4 + iota
	modeStrip
	modeFan
)

func (p *primitive) mode() int {
	if p.Mode == nil {
		return modeTriangles
	}
	return *p.Mode
}

// surfaces calls visit for each primitive that is a geometry, with that geometry's index.
func (m *mesh) surfaces(visit func(geometry int, p *primitive) error) error {
	geometry := 0
	for i := range m.Primitives {
		p := &m.Primitives[i]
		if _, ok := p.Attributes["POSITION"]; !ok || p.mode() >= 0 && p.mode() < modeTriangles {
			continue
		}
		if err := visit(geometry, p); err != nil {
			return fmt.Errorf("primitive %d: %w", i, err)
		}
		geometry++
	}
	return nil
}

// blas returns a mesh as it is stored.
func (f *file) blas(i int) (*scenes.BLAS, error) {
	m, err := item(f.Meshes, "mesh", i)
	if err != nil || f.meshes[i] != nil {
		return f.meshes[i], err
	}
	b := &scenes.BLAS{Name: m.Name}
	if err := m.surfaces(func(_ int, p *primitive) error {
		g, err := f.geometry(p)
		b.Geometries = append(b.Geometries, g)
		return err
	}); err != nil {
		return nil, fmt.Errorf("mesh %d: %w", i, err)
	}
	f.meshes[i] = b
	return b, nil
}

func (f *file) geometry(p *primitive) (g scenes.Geometry, err error) {
	positions, err := f.floats(p.Attributes["POSITION"], "VEC3")
	if err != nil {
		return g, err
	}
	g.Vertices = triples(positions)
	if p.Material != nil {
		material, err := item(f.Materials, "material", *p.Material)
		if err != nil {
			return g, err
		}
		g.NonOpaque = material.AlphaMode == "MASK"
	}

	var indices []uint32
	if p.Indices != nil {
		indices, err = f.integers(*p.Indices, "SCALAR")
	} else if err = f.spend(4 * len(g.Vertices)); err == nil {
		indices = make([]uint32, len(g.Vertices))
		for i := range indices {
			indices[i] = uint32(i)
		}
	}
	if err != nil {
		return g, err
	}
	g.Triangles, err = f.triangles(p.mode(), indices)
	return g, err
}

func (f *file) triangles(mode int, indices []uint32) ([][3]uint32, error) {
	switch {
	case mode == modeTriangles && len(indices)%3 != 0:
		return nil, fmt.Errorf("%d corners do not make whole triangles", len(indices))
	case mode == modeTriangles:
		return triples(indices), nil
	case mode != modeStrip && mode != modeFan:
		return nil, fmt.Errorf("unknown mode %d", mode)
	}
	if err := f.spend(12 * len(indices)); err != nil {
		return nil, err
	}
	out := make([][3]uint32, max(len(indices)-2, 0))
	for i := range out {
		if out[i] = [3]uint32{indices[i], indices[i+1+i%2], indices[i+2-i%2]}; mode == modeFan {
			out[i] = [3]uint32{indices[i+1], indices[i+2], indices[0]}
		}
	}
	return out, nil
}
