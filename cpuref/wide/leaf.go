package wide

import (
	"math"

	"example.com/rtbench/cpuref/bvh"
)

// leafPacker gathers the distinct vertices of a few triangles. They are matched
// by position, since files repeat a position for each normal that it has.
type leafPacker struct {
	vertices  [3][bvh.MaxWidth]uint32
	count     int
	triangles [bvh.MaxWidth]uint32
}

// pack reports whether the triangles have at most width vertices.
func (p *leafPacker) pack(m *bvh.Mesh, prims []bvh.Box, width int) bool {
	var table [64]uint8 // open addressing; 1 + the vertex's lane
	p.count = 0
	for i := range prims {
		word := prims[i].ID << IDShift
		for corner, index := range &m.Triangles[prims[i].ID] {
			v := &m.Vertices[index]
			x, y, z := math.Float32bits(v[0]), math.Float32bits(v[1]), math.Float32bits(v[2])
			slot := (uint64(x)*0x9e3779b97f4a7c15 + uint64(y)*0xbf58476d1ce4e5b9 + uint64(z)*0x94d049bb133111eb) >> 58
			for ; ; slot = (slot + 1) % 64 {
				if table[slot] == 0 {
					if p.count == width {
						return false
					}
					p.vertices[0][p.count], p.vertices[1][p.count], p.vertices[2][p.count] = x, y, z
					p.count++
					table[slot] = uint8(p.count)
				}
				if lane := (table[slot] - 1) % bvh.MaxWidth; p.vertices[0][lane] == x && p.vertices[1][lane] == y && p.vertices[2][lane] == z {
					word |= uint32(lane) << (corner * CornerBits)
					break
				}
			}
		}
		p.triangles[i] = word
	}
	return true
}

// store writes the last packed leaf to a zeroed record.
func (p *leafPacker) store(words []uint32, triangles int) {
	width := len(words) / LeafVectors
	for axis := range 3 {
		copy(words[(LeafVertices+axis)*width:], p.vertices[axis][:p.count])
	}
	copy(words[LeafTriangles*width:], p.triangles[:triangles])
}
