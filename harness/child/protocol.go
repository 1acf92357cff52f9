// Package child runs a back end in a process of its own, because drivers crash
// and hang. The parent drives it call by call over its standard input and
// output, and gives each call a deadline. docs/protocol.md specifies the messages.
package child

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Version is the protocol's.
const Version = 1

// Target says which back end a child opens.
type Target struct {
	Backend string `json:"backend"`
	Device  int    `json:"device"`
	Kernel  string `json:"kernel,omitempty"`
	Threads int    `json:"threads,omitempty"`
}

// request is a line of JSON. Those of load and upload are followed by binary data.
type request struct {
	Version int                   `json:"version"`
	Op      string                `json:"op"`
	Target  *Target               `json:"target,omitempty"`
	Build   *backend.BuildOptions `json:"build,omitempty"`
	Pass    *backend.Pass         `json:"pass,omitempty"`
}

// reply is a line of JSON. That of hits is followed by binary data.
type reply struct {
	Error   string             `json:"error,omitempty"`
	TooBig  bool               `json:"too_big,omitempty"`
	Devices []backend.Device   `json:"devices,omitempty"`
	Build   backend.BuildStats `json:"build,omitzero"`
	Setup   backend.Setup      `json:"setup,omitzero"`
	Sample  backend.Sample     `json:"sample,omitzero"`
}

// put writes an array: its length as a uint32, then its records. A bufio.Writer
// keeps its first error for Flush.
func put[T scenes.Record](w *bufio.Writer, records []T) {
	_, _ = w.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(records))))
	_, _ = w.Write(scenes.Bytes(records))
}

// reader reads arrays, and keeps its first error.
type reader struct {
	*bufio.Reader
	err error
}

// get reads an array of at most limit records, into reuse if it fits.
func get[T scenes.Record](r *reader, limit int, reuse []T) []T {
	var length [4]byte
	if r.err == nil {
		_, r.err = io.ReadFull(r, length[:])
	}
	n := int(binary.LittleEndian.Uint32(length[:]))
	if r.err == nil && n > limit {
		r.err = fmt.Errorf("an array has %d records, but at most %d are expected", n, limit)
	}
	if r.err != nil {
		return nil
	}
	if cap(reuse) < n {
		reuse = make([]T, n)
	}
	_, r.err = io.ReadFull(r, scenes.Bytes(reuse[:n]))
	return reuse[:n]
}

// Bits of a geometry's word.
const (
	nonOpaque = 1 << iota
	sameVertices
)

func putScene(w *bufio.Writer, t *scenes.TLAS) {
	put(w, []uint32{uint32(len(t.BLASes))})
	for _, b := range t.BLASes {
		geometries, words := b.Defined(), make([]uint32, len(b.Geometries))
		for i := range geometries {
			if geometries[i].NonOpaque {
				words[i] |= nonOpaque
			}
			if i > 0 && geometries[i].SharesVertices(&geometries[i-1]) {
				words[i] |= sameVertices
			}
		}
		put(w, words)
		for i, g := range geometries {
			if words[i]&sameVertices == 0 {
				put(w, g.Vertices)
			}
			put(w, g.Triangles)
		}
	}
	transforms, words := make([]scenes.Transform, len(t.Instances)), make([][3]uint32, len(t.Instances))
	for i := range t.Instances {
		in := &t.Instances[i]
		transforms[i], words[i] = in.Transform, [3]uint32{in.BLAS, in.CustomIndex | uint32(in.Mask)<<24, in.HitGroupOffset | uint32(in.Flags)<<24}
	}
	put(w, transforms)
	put(w, words)
}

const anyLength = 1<<32 - 1

func getScene(r *reader) *scenes.TLAS {
	t := &scenes.TLAS{}
	for count := get[uint32](r, 1, nil); len(count) == 1 && len(t.BLASes) < int(count[0]) && r.err == nil; {
		b := &scenes.BLAS{}
		var vertices [][3]float32
		for _, word := range get[uint32](r, scenes.MaxGeometries, nil) {
			if word&sameVertices == 0 {
				vertices = get[[3]float32](r, anyLength, nil)
			}
			b.Geometries = append(b.Geometries, scenes.Geometry{Vertices: vertices, Triangles: get[[3]uint32](r, scenes.MaxTriangles, nil), NonOpaque: word&nonOpaque != 0})
		}
		t.BLASes = append(t.BLASes, b)
	}
	transforms := get[scenes.Transform](r, scenes.MaxInstances, nil)
	for i, w := range get[[3]uint32](r, len(transforms), nil) {
		t.Instances = append(t.Instances, scenes.Instance{
			Transform: transforms[i], BLAS: w[0], CustomIndex: w[1] & 0xffffff, Mask: uint8(w[1] >> 24),
			HitGroupOffset: w[2] & 0xffffff, Flags: scenes.InstanceFlags(w[2] >> 24),
		})
	}
	return t
}

func putRays(w *bufio.Writer, set *scenes.RaySet) {
	query := []uint32{0}
	if set.Occlusion {
		query[0] = 1
	}
	put(w, query)
	put(w, set.Rays)
	put(w, set.Controls)
}

func getRays(r *reader) *scenes.RaySet {
	query := get[uint32](r, 1, nil)
	return &scenes.RaySet{Occlusion: len(query) == 1 && query[0] == 1, Rays: get[scenes.Ray](r, anyLength, nil), Controls: get[scenes.Control](r, anyLength, nil)}
}
