// Package obj reads Wavefront OBJ files. A file is one BLAS, geometry and
// instance, with its triangles in the order of its faces.
package obj

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/polygon"
	"example.com/rtbench/scenes/text"
)

type parser struct {
	vertices [][3]float32
	faces    polygon.Faces
	corners  []uint32
	line     int
	// A face may name vertices that come later, so the range is checked at the end.
	highest, highestLine int
}

// Read reads the vertices and faces of a file, and passes over all else.
func Read(r io.Reader) (scenes.Geometry, error) {
	var p parser
	var held []byte // lines that ended in a backslash
	lines := text.Lines(text.Decode(r))
	for more := true; more; {
		more = lines.Scan()
		p.line++
		line, _, _ := bytes.Cut(lines.Bytes(), []byte("#"))
		line, continues := bytes.CutSuffix(bytes.TrimRight(line, " \t"), []byte(`\`))
		if continues && !needed(line) && len(held) == 0 {
			continue // a Windows path, or the start of a statement that we pass over anyway
		}
		if continues || len(held) > 0 {
			held = append(append(held, line...), ' ')
			if line = held; continues {
				continue
			}
			held = held[:0]
		}
		if err := p.statement(line); err != nil {
			return scenes.Geometry{}, fmt.Errorf("line %d: %w", p.line, err)
		}
	}
	if err := lines.Err(); err != nil {
		return scenes.Geometry{}, fmt.Errorf("line %d: %w", p.line, err)
	}
	if p.highest > len(p.vertices) {
		return scenes.Geometry{}, fmt.Errorf("line %d: vertex %d is out of range (there are %d)", p.highestLine, p.highest, len(p.vertices))
	}
	triangles, err := p.faces.Triangles(p.vertices)
	return scenes.Geometry{Vertices: p.vertices, Triangles: triangles}, err
}

func needed(line []byte) bool {
	keyword, _ := text.Word(line)
	return len(keyword) == 1 && bytes.ContainsAny(keyword, "vVfF")
}

func (p *parser) statement(line []byte) error {
	if bytes.IndexByte(line, 0) >= 0 {
		return errors.New("this is binary data, or UTF-16 with no byte order mark: save as UTF-8")
	}
	keyword, rest := text.Word(line)
	switch string(keyword) {
	case "v", "V":
		return p.vertex(rest)
	case "f", "F":
		return p.face(rest)
	}
	// Passing over a mangled vertex would shift the index of every later one.
	if bytes.ContainsFunc(keyword, func(r rune) bool { return r >= utf8.RuneSelf || r == ',' || r == ';' || r == '"' }) {
		return fmt.Errorf("%.40q is not an OBJ statement: separate words with plain spaces, and save as UTF-8", line)
	}
	return nil
}

func (p *parser) vertex(rest []byte) (err error) {
	var v [3]float32
	for k := 0; k < len(v) && err == nil; k++ {
		var word []byte
		word, rest = text.Word(rest)
		v[k], err = text.Float(word)
	}
	p.vertices = append(p.vertices, v)
	return err
}

func (p *parser) face(rest []byte) error {
	p.corners = p.corners[:0]
	for word, rest := text.Word(rest); len(word) > 0; word, rest = text.Word(rest) {
		word, _, _ = bytes.Cut(word, []byte("/"))
		index, err := strconv.Atoi(string(word))
		switch {
		case err != nil:
			return fmt.Errorf("%.40q is not a vertex number", word)
		case index == 0 || index < -len(p.vertices):
			return fmt.Errorf("vertex %d is out of range (they count from 1, and there are %d so far)", index, len(p.vertices))
		case index < 0:
			index += len(p.vertices) + 1
		case index > p.highest:
			p.highest, p.highestLine = index, p.line
		}
		p.corners = append(p.corners, uint32(index-1))
	}
	if len(p.corners) < 3 {
		return errors.New("a face needs at least three corners")
	}
	if p.faces.Add(p.corners); p.faces.Len() > scenes.MaxTriangles {
		return fmt.Errorf("the limit is %d triangles", scenes.MaxTriangles)
	}
	return nil
}
