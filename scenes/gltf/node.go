package gltf

import (
	"errors"
	"fmt"
	"unsafe"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

func vector[T float32 | float64](s []T) geom.Vec {
	return geom.V(float64(s[0]), float64(s[1]), float64(s[2]))
}

func matrix[T float32 | float64](s []T) geom.Affine {
	return geom.Affine{X: vector(s), Y: vector(s[4:]), Z: vector(s[8:]), T: vector(s[12:])}
}

// compose returns the map that scales, rotates and translates. Any part may be empty.
func compose[T float32 | float64](translation, rotation, scale []T) geom.Affine {
	m := geom.Identity()
	if len(rotation) > 0 {
		m = geom.Quaternion(vector(rotation), float64(rotation[3]))
	}
	if len(scale) > 0 {
		m = m.Mul(geom.Scaling(vector(scale)))
	}
	if len(translation) > 0 {
		m.T = vector(translation)
	}
	return m
}

func (n *node) local() (geom.Affine, error) {
	fits := func(s []float64, length int) bool { return len(s) == 0 || len(s) == length }
	switch {
	case !fits(n.Matrix, 16) || !fits(n.Translation, 3) || !fits(n.Rotation, 4) || !fits(n.Scale, 3):
		return geom.Affine{}, errors.New("its matrix, translation, rotation or scale has the wrong length")
	case len(n.Matrix) > 0:
		return matrix(n.Matrix), nil
	}
	return compose(n.Translation, n.Rotation, n.Scale), nil
}

// assembly is a frame being put together.
type assembly struct {
	*file
	world   []geom.Affine // by node
	tlas    scenes.TLAS
	indices map[*scenes.BLAS]int
}

// place adds a node's instances.
func (a *assembly) place(n *node, world geom.Affine) error {
	blas, err := a.posed(n)
	if err != nil {
		return err
	}
	if n.Skin != nil {
		world = geom.Identity() // the joints place a skin, not its node
	}
	if _, ok := a.indices[blas]; !ok {
		a.indices[blas], a.tlas.BLASes = len(a.tlas.BLASes), append(a.tlas.BLASes, blas)
	}
	copies, err := a.copies(n)
	for _, local := range copies {
		in := scenes.Place(a.indices[blas], world.Mul(local))
		in.Name = n.Name
		a.tlas.Instances = append(a.tlas.Instances, in)
	}
	return err
}

// copies returns where a node's mesh goes in the node's own space: once at its
// origin, or as EXT_mesh_gpu_instancing says.
func (f *file) copies(n *node) ([]geom.Affine, error) {
	if n.Extensions.Instancing == nil {
		return []geom.Affine{geom.Identity()}, nil
	}
	attributes, count := n.Extensions.Instancing.Attributes, -1
	for _, i := range attributes {
		a, err := item(f.Accessors, "accessor", i)
		if err != nil {
			return nil, err
		}
		if a.Count < 0 || a.Count > scenes.MaxInstances || count >= 0 && a.Count != count {
			return nil, fmt.Errorf("its instancing attributes differ in length, or pass the limit of %d", scenes.MaxInstances)
		}
		count = a.Count
	}
	var parts [3][]float32
	for k, part := range [3][2]string{{"TRANSLATION", "VEC3"}, {"ROTATION", "VEC4"}, {"SCALE", "VEC3"}} {
		if i, ok := attributes[part[0]]; ok {
			var err error
			if parts[k], err = f.floats(i, part[1]); err != nil {
				return nil, err
			}
		}
	}
	if err := f.spend(count * int(unsafe.Sizeof(scenes.Instance{}))); err != nil {
		return nil, err
	}
	copies := make([]geom.Affine, max(count, 0))
	for i := range copies {
		element := func(k int) []float32 { return parts[k][i*len(parts[k])/count:] }
		copies[i] = compose(element(0), element(1), element(2))
	}
	return copies, nil
}
