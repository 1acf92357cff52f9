// Package polygon cuts a mesh's faces into triangles. A face of n corners always
// gives n-2, in the place and with the winding of the face: a fan from its first
// corner if it is convex, and clipped ears if not.
package polygon

import (
	"fmt"
	"slices"

	"example.com/rtbench/scenes/geom"
)

// MaxConcave is the most corners that a concave face may have, since clipping
// ears takes time that grows with their square.
const MaxConcave = 10000

// Faces collects faces, which may come before the vertices that they use.
type Faces struct {
	triangles [][3]uint32
	fans      []fan
}

// fan is the triangles of a face with over three corners.
type fan struct{ first, count uint32 }

// Add appends a face. One with under three corners gives no triangle.
func (f *Faces) Add(corners []uint32) {
	if len(corners) > 3 {
		f.fans = append(f.fans, fan{uint32(len(f.triangles)), uint32(len(corners) - 2)})
	}
	for i := 2; i < len(corners); i++ {
		f.triangles = append(f.triangles, [3]uint32{corners[0], corners[i-1], corners[i]})
	}
}

// Len returns the number of triangles so far.
func (f *Faces) Len() int { return len(f.triangles) }

// Triangles returns the triangles of all faces, whose corners must be among vertices.
func (f *Faces) Triangles(vertices [][3]float32) ([][3]uint32, error) {
	o := outline{vertices: vertices}
	for _, face := range f.fans {
		triangles := f.triangles[face.first:][:face.count]
		if o.trace(triangles); o.convex() {
			continue
		}
		if len(o.corners) > MaxConcave {
			return nil, fmt.Errorf("a concave face has %d corners: the limit is %d", len(o.corners), MaxConcave)
		}
		o.clip(triangles[:0])
	}
	return f.triangles, nil
}

// outline is one face.
type outline struct {
	vertices [][3]float32
	corners  []uint32
	normal   geom.Vec
}

func (o *outline) trace(fan [][3]uint32) {
	o.corners, o.normal = append(o.corners[:0], fan[0][0], fan[0][1]), geom.Vec{}
	for _, t := range fan {
		o.corners, o.normal = append(o.corners, t[2]), o.normal.Add(o.cross(t[0], t[1], t[2]))
	}
}

func (o *outline) cross(a, b, c uint32) geom.Vec {
	t := geom.Triangle{A: geom.Widen(o.vertices[a]), B: geom.Widen(o.vertices[b]), C: geom.Widen(o.vertices[c])}
	return t.Normal()
}

// turn is positive if a, b and c wind as the face does.
func (o *outline) turn(a, b, c uint32) float64 { return o.cross(a, b, c).Dot(o.normal) }

func (o *outline) around(i int) (a, b, c uint32) {
	n := len(o.corners)
	return o.corners[(i+n-1)%n], o.corners[i], o.corners[(i+1)%n]
}

// convex reports whether the fan covers the face: no corner turns back, nor,
// as one may behind a repeated corner, does any of the fan's triangles.
func (o *outline) convex() bool {
	for i := range o.corners {
		if a, b, c := o.around(i); o.turn(a, b, c) < 0 || i > 1 && o.turn(o.corners[0], a, b) < 0 {
			return false
		}
	}
	return true
}

// clip appends the face's ears. A face that crosses itself runs out of them,
// and its remaining corners are then cut off as they come.
func (o *outline) clip(out [][3]uint32) {
	tangled := false
	for i, tried := 0, 0; len(o.corners) >= 3; i %= len(o.corners) {
		// The bound on tries keeps the worst case quadratic.
		if tangled = tangled || tried > 8*(len(out)+len(o.corners)); !tangled && !o.ear(i) {
			i, tried = i+1, tried+1
			continue
		}
		a, b, c := o.around(i)
		out, o.corners = append(out, [3]uint32{a, b, c}), slices.Delete(o.corners, i, i+1)
		i += len(o.corners) - 1 // the corner before may have become an ear
	}
}

func (o *outline) ear(i int) bool {
	a, b, c := o.around(i)
	if turn := o.turn(a, b, c); turn <= 0 {
		return turn == 0
	}
	return !slices.ContainsFunc(o.corners, func(p uint32) bool {
		at := o.vertices[p]
		return o.turn(c, a, p) >= 0 && o.turn(a, b, p) >= 0 && o.turn(b, c, p) >= 0 &&
			at != o.vertices[a] && at != o.vertices[b] && at != o.vertices[c]
	})
}
