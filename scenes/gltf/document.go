package gltf

import "example.com/rtbench/scenes/meshopt"

// document is the part of a glTF file's JSON that bears on geometry.
type document struct {
	Asset              struct{ Version string }
	ExtensionsRequired []string
	Scene              *int
	Scenes             []struct{ Nodes []int }
	Nodes              []node
	Meshes             []mesh
	Materials          []struct{ AlphaMode string }
	Cameras            []struct{ Perspective *struct{ YFov float64 } }
	Skins              []skin
	Accessors          []accessor
	BufferViews        []bufferView
	Buffers            []buffer
}

type node struct {
	Name               string
	Children           []int
	Mesh, Camera, Skin *int
	Matrix             []float64
	Translation        []float64
	Rotation           []float64
	Scale              []float64
	Weights            []float64
	Extensions         struct {
		Instancing *struct{ Attributes map[string]int } `json:"EXT_mesh_gpu_instancing"`
	}
}

type mesh struct {
	Name       string
	Primitives []primitive
	Weights    []float64
}

type primitive struct {
	Attributes              map[string]int
	Indices, Material, Mode *int
	Targets                 []map[string]int
}

type skin struct {
	Joints              []int
	InverseBindMatrices *int
}

type accessor struct {
	source
	Count      int
	Type       string
	Normalized bool
	Sparse     *struct {
		Count           int
		Indices, Values source
	}
}

// source is where an accessor's numbers are.
type source struct {
	BufferView    *int
	ByteOffset    int
	ComponentType int
}

// span is a range of a buffer.
type span struct{ Buffer, ByteOffset, ByteLength int }

type bufferView struct {
	span
	ByteStride int
	Extensions struct {
		Meshopt *struct {
			span
			meshopt.View
		} `json:"EXT_meshopt_compression"`
	}
	inflated []byte
}

type buffer struct {
	URI        string
	ByteLength int
}
