// Package gltf reads glTF 2 and GLB files with their hierarchy kept.
//
// A mesh is a BLAS and its triangle primitives are that BLAS's geometries.
// Instances are numbered depth-first through the default scene, and BLASes in the
// order of their first instance. A skinned or morphed node has a BLAS of its own.
package gltf

import (
	"errors"
	"fmt"
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// file is a glTF file being read.
type file struct {
	document
	binary   []byte
	readFile func(relative string) ([]byte, error)
	buffers  map[int][]byte
	decoded  map[accessorKey][]uint32
	meshes   map[int]*scenes.BLAS
	parents  []int // by node; -1 for a root
	order    []int // all nodes, each after its parent
	budget   int
}

// Read reads a file's bytes. readFile returns those of a file that it names,
// given a relative path with forward slashes.
func Read(name string, data []byte, readFile func(relative string) ([]byte, error)) (*scenes.Scene, error) {
	f := &file{readFile: readFile, buffers: map[int][]byte{}, decoded: map[accessorKey][]uint32{}, meshes: map[int]*scenes.BLAS{}, budget: baseBudget}
	if err := errors.Join(f.earn(len(data)), f.parse(data)); err != nil {
		return nil, err
	}
	if err := f.linkNodes(); err != nil {
		return nil, err
	}
	tlas, camera, err := f.frame(f.Nodes)
	if err != nil {
		return nil, err
	}
	return scenes.Still(name, tlas, camera), nil
}

// A small file can describe a huge scene, by accessors that have no data or that
// overlap. What reading may allocate is tied to the bytes that are really there.
const baseBudget, budgetPerByte = 64 << 20, 64

func (f *file) earn(bytes int) error { return f.spend(-bytes * budgetPerByte) }

func (f *file) spend(bytes int) error {
	if f.budget -= bytes; f.budget < 0 {
		return fmt.Errorf("the scene would take over %d times the size of its files", budgetPerByte)
	}
	return nil
}

// item returns an element of one of the document's arrays.
func item[T any](array []T, kind string, i int) (*T, error) {
	if i < 0 || i >= len(array) {
		return nil, fmt.Errorf("%s %d is out of range (there are %d)", kind, i, len(array))
	}
	return &array[i], nil
}

// linkNodes checks that the nodes form trees.
func (f *file) linkNodes() error {
	f.parents = make([]int, len(f.Nodes))
	for i := range f.parents {
		f.parents[i] = -1
	}
	for i := range f.Nodes {
		for _, child := range f.Nodes[i].Children {
			parent, err := item(f.parents, "child node", child)
			if err != nil {
				return fmt.Errorf("node %d: %w", i, err)
			}
			if *parent >= 0 {
				return fmt.Errorf("node %d has two parents, nodes %d and %d", child, *parent, i)
			}
			*parent = i
		}
	}
	if f.order = f.depthFirst(f.roots()); len(f.order) < len(f.Nodes) {
		return errors.New("the nodes form a cycle")
	}
	return nil
}

func (f *file) roots() (roots []int) {
	for i, parent := range f.parents {
		if parent < 0 {
			roots = append(roots, i)
		}
	}
	return roots
}

// depthFirst lists the nodes below some roots, each once.
func (f *file) depthFirst(roots []int) (order []int) {
	seen := make([]bool, len(f.Nodes))
	for stack := [][]int{roots}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if len(*top) == 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		i := (*top)[0]
		if *top = (*top)[1:]; !seen[i] {
			seen[i], order, stack = true, append(order, i), append(stack, f.Nodes[i].Children)
		}
	}
	return order
}

// shown returns the nodes of the default scene, or all if the file has no scene.
func (f *file) shown() ([]int, error) {
	if len(f.Scenes) == 0 && f.Scene == nil {
		return f.order, nil
	}
	index := 0
	if f.Scene != nil {
		index = *f.Scene
	}
	scene, err := item(f.Scenes, "scene", index)
	if err != nil {
		return nil, err
	}
	for _, root := range scene.Nodes {
		if _, err := item(f.Nodes, "node", root); err != nil {
			return nil, fmt.Errorf("scene %d: %w", index, err)
		}
	}
	return f.depthFirst(scene.Nodes), nil
}

// frame assembles the scene with its nodes in a pose.
func (f *file) frame(pose []node) (tlas *scenes.TLAS, camera *scenes.Camera, err error) {
	a := assembly{file: f, world: make([]geom.Affine, len(pose)), indices: map[*scenes.BLAS]int{}}
	for _, i := range f.order {
		if a.world[i], err = pose[i].local(); err != nil {
			return nil, nil, fmt.Errorf("node %d: %w", i, err)
		}
		if parent := f.parents[i]; parent >= 0 {
			a.world[i] = a.world[parent].Mul(a.world[i])
		}
	}
	shown, err := f.shown()
	for i := 0; i < len(shown) && err == nil; i++ {
		n := &pose[shown[i]]
		if n.Mesh != nil {
			err = a.place(n, a.world[shown[i]])
		}
		if n.Camera != nil && camera == nil && err == nil {
			camera, err = f.camera(*n.Camera, &a.world[shown[i]])
		}
		if err != nil {
			err = fmt.Errorf("node %d: %w", shown[i], err)
		}
	}
	return &a.tlas, camera, err
}

// camera returns nil for one that is not a usable pinhole.
func (f *file) camera(i int, m *geom.Affine) (*scenes.Camera, error) {
	c, err := item(f.Cameras, "camera", i)
	if err != nil || c.Perspective == nil {
		return nil, err
	}
	if fov := c.Perspective.YFov; fov <= 0 || fov >= math.Pi || !m.Finite() || !m.Z.Cross(m.Y).Unit().Finite() {
		return nil, nil
	}
	return &scenes.Camera{Position: m.T, Forward: m.Z.Scale(-1), Up: m.Y, FovY: c.Perspective.YFov}, nil
}
