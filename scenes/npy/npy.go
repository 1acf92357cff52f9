package npy

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"example.com/rtbench/scenes"
)

// MaxRecords is the most rays or hits that a file may hold.
const MaxRecords = 1 << 28

// records are the fields of a Go type, in its order.
type records []want

var (
	rayFields = records{{"origin", 3, false}, {"tmin", 1, false}, {"direction", 3, false}, {"tmax", 1, false}}
	hitFields = records{{"t", 1, false}, {"u", 1, false}, {"v", 1, false}, {"instance", 1, true}, {"geometry", 1, true}, {"primitive", 1, true}}
)

// bind allocates the records and returns the columns that fill them.
func bind[T scenes.Ray | scenes.Hit](h *header, fields records) (out []T, columns []column, err error) {
	if h.count > MaxRecords {
		return nil, nil, fmt.Errorf("%d records: the limit is %d", h.count, MaxRecords)
	}
	for _, f := range fields { // before memory is spent
		if _, err := h.find(f, nil, 0); err != nil {
			return nil, nil, err
		}
	}
	out = make([]T, h.count)
	rest := scenes.Bytes(out)
	for _, f := range fields {
		found, _ := h.find(f, rest, int(unsafe.Sizeof(out[0])))
		columns, rest = append(columns, found...), rest[min(4*f.length, len(rest)):]
	}
	return out, columns, nil
}

// ReadRays reads a file of the given size: an (N, 8) array of floats, or records
// origin, tmin, direction and tmax with optional flags and mask. The set is an
// occlusion set if every ray has the flag terminate-on-first-hit.
func ReadRays(r io.Reader, size int64) (*scenes.RaySet, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	fields := rayFields
	if h.plain {
		if f := h.fields[0]; f.length != 8 || f.kind != 'f' || f.size < 4 {
			return nil, fmt.Errorf("the array is (%d, %d) of %c%d, but rays are (N, 8) of 32- or 64-bit floats", h.count, f.length, f.kind, f.size)
		}
		fields = records{{"", 8, false}}
	}
	rays, columns, err := bind[scenes.Ray](h, fields)
	if err != nil {
		return nil, err
	}
	var optional [2][]uint32
	for i, name := range []string{"flags", "mask"} {
		if slices.ContainsFunc(h.fields, func(f field) bool { return f.name == name }) {
			optional[i] = make([]uint32, h.count)
			found, err := h.find(want{name, 1, true}, scenes.Bytes(optional[i]), 4)
			if err != nil {
				return nil, err
			}
			columns = append(columns, found...)
		}
	}
	if err := h.read(r, columns); err != nil {
		return nil, err
	}
	return withControls(rays, optional[0], optional[1]), nil
}

func withControls(rays []scenes.Ray, flags, masks []uint32) *scenes.RaySet {
	set := scenes.NewRaySet(rays)
	if len(flags)+len(masks) == 0 {
		return set
	}
	set.Controls = make([]scenes.Control, len(rays))
	all, differ := ^scenes.Control(0), scenes.Control(0)
	for i := range rays {
		f, mask := uint32(0), uint32(0xff)
		if flags != nil {
			f = flags[i]
		}
		if masks != nil {
			mask = masks[i]
		}
		c := scenes.NewControl(scenes.RayFlags(f), mask)
		set.Controls[i] = c
		all, differ = all&c, differ|(c^set.Controls[0])
	}
	if set.Occlusion = all.Flags()&scenes.TerminateOnFirstHit != 0; differ == 0 {
		set.Controls = []scenes.Control{set.Controls[0]}
	}
	return set
}

// ReadHits reads a file of the given size with records t, u, v, instance,
// geometry and primitive.
func ReadHits(r io.Reader, size int64) ([]scenes.Hit, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	if h.plain {
		return nil, errors.New("hits are records with fields t, u, v, instance, geometry and primitive, not a plain array")
	}
	hits, columns, err := bind[scenes.Hit](h, hitFields)
	if err != nil {
		return nil, err
	}
	return hits, h.read(r, columns)
}

// WriteRays writes a set as records, with flags and mask.
func WriteRays(w io.Writer, set *scenes.RaySet) error {
	type record struct {
		scenes.Ray
		flags, mask uint32
	}
	err := writeHeader(w, "('origin', '<f4', (3,)), ('tmin', '<f4'), ('direction', '<f4', (3,)), ('tmax', '<f4'), ('flags', '<u4'), ('mask', '<u4')", len(set.Rays))
	buffer := make([]record, 4096)
	for first := 0; first < len(set.Rays) && err == nil; first += len(buffer) {
		n := min(len(buffer), len(set.Rays)-first)
		for i := range n {
			c := set.Control(first + i)
			buffer[i] = record{set.Rays[first+i], uint32(c.Flags()), uint32(c.Mask())}
		}
		_, err = w.Write(unsafe.Slice((*byte)(unsafe.Pointer(&buffer[0])), n*int(unsafe.Sizeof(record{}))))
	}
	return err
}

// WriteHits writes hits as records.
func WriteHits(w io.Writer, hits []scenes.Hit) error {
	err := writeHeader(w, "('t', '<f4'), ('u', '<f4'), ('v', '<f4'), ('instance', '<u4'), ('geometry', '<u4'), ('primitive', '<u4')", len(hits))
	if err == nil {
		_, err = w.Write(scenes.Bytes(hits))
	}
	return err
}
