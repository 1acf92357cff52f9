// Package ply reads Stanford PLY files, as text or in either byte order. A file
// is one BLAS, geometry and instance, with its triangles in the order of its faces.
package ply

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/polygon"
	"example.com/rtbench/scenes/text"
)

type parser struct {
	numbers
	vertexCount int
	vertices    [][3]float32
	faces       polygon.Faces
	corners     []uint32
}

// Read reads the vertices and faces of a file, and passes over all else. Memory
// grows with what is read, never with what the header promises.
func Read(r io.Reader) (g scenes.Geometry, err error) {
	data := bufio.NewReaderSize(text.Decode(r), 1<<16)
	h, err := readHeader(data)
	if err != nil {
		return g, err
	}
	p := parser{numbers: numbers{order: h.order, data: data, line: h.lines}}
	if h.order == nil {
		p.lines = text.Lines(data)
	}
	for _, e := range h.elements {
		if e.name == "vertex" {
			p.vertexCount += e.count
		}
	}
	for _, e := range h.elements {
		if err := p.elements(&e); err != nil {
			return g, err
		}
	}
	if p.begin(); p.lines != nil && p.err == nil {
		return g, fmt.Errorf("line %d: there are more elements than the header counts", p.line)
	}
	g.Vertices = p.vertices
	g.Triangles, err = p.faces.Triangles(p.vertices)
	return g, err
}

// What a property is used for, besides the axes 0 to 2.
const corners, unused = 3, 4

func (e *element) uses() ([]int, error) {
	uses := make([]int, len(e.properties))
	for i, p := range e.properties {
		uses[i] = unused
		if axis := slices.Index([]string{"x", "y", "z"}, p.name); e.name == "vertex" && axis >= 0 && p.length.size == 0 {
			uses[i] = axis
		} else if e.name == "face" && (p.name == "vertex_indices" || p.name == "vertex_index") && p.length.size > 0 {
			uses[i] = corners
		}
	}
	switch has := func(use int) bool { return e.count == 0 || slices.Contains(uses, use) }; {
	case e.name == "vertex" && (!has(0) || !has(1) || !has(2)):
		return nil, errors.New("a vertex needs the properties x, y and z")
	case e.name == "face" && !has(corners):
		return nil, errors.New("a face needs the list vertex_indices")
	case e.name == "tristrips" && e.count > 0:
		return nil, errors.New("triangle strips cannot be read: save the mesh with faces")
	}
	return uses, nil
}

func (p *parser) elements(e *element) error {
	uses, err := e.uses()
	for i := 0; i < e.count && len(uses) > 0; i++ {
		var v [3]float32
		p.begin()
		for k, property := range e.properties {
			if property.length.size > 0 {
				p.list(property, uses[k] == corners)
			} else if x := p.next(property.value); uses[k] < len(v) {
				v[uses[k]] = float32(x)
			}
		}
		if p.end(); p.err != nil && p.lines != nil {
			return fmt.Errorf("line %d, %.40s %d: %w", p.line, e.name, i, p.err)
		} else if p.err != nil {
			return fmt.Errorf("%.40s %d: %w", e.name, i, p.err)
		}
		if e.name == "vertex" {
			p.vertices = append(p.vertices, v)
		}
	}
	return err
}

func (p *parser) list(property property, isFace bool) {
	p.corners = p.corners[:0]
	for n := p.whole(property.length, "list length", 1<<24); n > 0 && p.err == nil; n-- {
		if isFace {
			p.corners = append(p.corners, uint32(p.whole(property.value, "vertex", p.vertexCount)))
		} else {
			p.next(property.value)
		}
	}
	if p.faces.Add(p.corners); p.faces.Len() > scenes.MaxTriangles {
		p.err = fmt.Errorf("the limit is %d triangles", scenes.MaxTriangles)
	}
}
