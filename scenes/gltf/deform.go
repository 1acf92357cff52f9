package gltf

import (
	"errors"
	"fmt"
	"slices"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// posed returns a node's mesh with its morph targets and its skin applied.
func (a *assembly) posed(n *node) (*scenes.BLAS, error) {
	stored, err := a.blas(*n.Mesh)
	if err != nil {
		return nil, err
	}
	m, weights := &a.Meshes[*n.Mesh], n.Weights
	if weights == nil {
		weights = m.Weights
	}
	if n.Skin == nil && !slices.ContainsFunc(weights, func(w float64) bool { return w != 0 }) {
		return stored, nil
	}
	var joints []geom.Affine
	if n.Skin != nil {
		if joints, err = a.joints(*n.Skin); err != nil {
			return nil, err
		}
	}
	b := &scenes.BLAS{Name: stored.Name, Geometries: slices.Clone(stored.Geometries)}
	return b, m.surfaces(func(i int, p *primitive) error {
		g := &b.Geometries[i]
		if err := a.spend(12 * len(g.Vertices)); err != nil {
			return err
		}
		g.Vertices = slices.Clone(g.Vertices)
		if err := a.morph(g.Vertices, p, weights); err != nil || joints == nil {
			return err
		}
		return a.skin(g.Vertices, p, joints)
	})
}

var errLengths = errors.New("its attributes differ in length")

func (f *file) morph(vertices [][3]float32, p *primitive, weights []float64) error {
	for t, target := range p.Targets[:min(len(p.Targets), len(weights))] {
		i, ok := target["POSITION"]
		if !ok || weights[t] == 0 {
			continue
		}
		offsets, err := f.floats(i, "VEC3")
		if err != nil {
			return err
		}
		if len(offsets) != 3*len(vertices) {
			return errLengths
		}
		for v := range vertices {
			vertices[v] = geom.Widen(vertices[v]).Along(vector(offsets[3*v:]), weights[t]).Narrow()
		}
	}
	return nil
}

// joints returns each joint's map from the bind pose to the world.
func (a *assembly) joints(i int) ([]geom.Affine, error) {
	s, err := item(a.Skins, "skin", i)
	if err != nil {
		return nil, err
	}
	var inverses []float32
	if s.InverseBindMatrices != nil {
		if inverses, err = a.floats(*s.InverseBindMatrices, "MAT4"); err != nil {
			return nil, err
		}
		if len(inverses) < 16*len(s.Joints) {
			return nil, fmt.Errorf("skin %d has fewer inverse bind matrices than joints", i)
		}
	}
	joints := make([]geom.Affine, len(s.Joints))
	for j, node := range s.Joints {
		world, err := item(a.world, "joint node", node)
		if err != nil {
			return nil, err
		}
		if joints[j] = *world; inverses != nil {
			joints[j] = world.Mul(matrix(inverses[16*j:]))
		}
	}
	return joints, nil
}

func (f *file) skin(vertices [][3]float32, p *primitive, joints []geom.Affine) error {
	moved := make([]geom.Vec, len(vertices))
	for set := 0; ; set++ {
		j, hasJoints := p.Attributes[fmt.Sprint("JOINTS_", set)]
		w, hasWeights := p.Attributes[fmt.Sprint("WEIGHTS_", set)]
		if !hasJoints || !hasWeights {
			for v := 0; v < len(vertices) && set > 0; v++ {
				vertices[v] = moved[v].Narrow()
			}
			return nil
		}
		indices, err := f.integers(j, "VEC4")
		if err != nil {
			return err
		}
		weights, err := f.floats(w, "VEC4")
		if err != nil {
			return err
		}
		if len(indices) != 4*len(vertices) || len(weights) != len(indices) {
			return errLengths
		}
		for k, weight := range weights {
			if weight == 0 {
				continue
			}
			joint, err := item(joints, "joint", int(indices[k]))
			if err != nil {
				return err
			}
			moved[k/4] = moved[k/4].Along(joint.Point(geom.Widen(vertices[k/4])), float64(weight))
		}
	}
}
