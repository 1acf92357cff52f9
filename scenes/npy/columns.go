package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// column is one number of each record, and where it goes as a 32-bit word.
type column struct {
	field
	out    []byte // from its place in the first record
	stride int    // of out
}

// want is a field that a reader looks for.
type want struct {
	name     string
	length   int
	integers bool
}

// find returns a wanted field's columns, which go to successive words of out.
func (h *header) find(w want, out []byte, stride int) ([]column, error) {
	i := slices.IndexFunc(h.fields, func(f field) bool { return f.name == w.name })
	if i < 0 {
		return nil, fmt.Errorf("there is no field %q", w.name)
	}
	f, wanted := h.fields[i], "32- or 64-bit floats"
	ok := f.kind == 'f' && (f.size == 4 || f.size == 8)
	if w.integers {
		ok, wanted = (f.kind == 'u' || f.kind == 'i') && slices.Contains([]int{1, 2, 4, 8}, f.size), "integers"
	}
	if !ok || f.length != w.length {
		return nil, fmt.Errorf("field %q has %d of type %c%d, but needs %d of %s", w.name, f.length, f.kind, f.size, w.length, wanted)
	}
	columns := make([]column, f.length)
	for k := range columns {
		columns[k] = column{f, out[min(4*k, len(out)):], stride}
		columns[k].offset += k * f.size
	}
	return columns, nil
}

// read fills the columns from all the records.
func (h *header) read(r io.Reader, columns []column) error {
	if !h.fortran {
		return readRows(r, h.count, h.stride, columns)
	}
	for _, c := range columns {
		c.offset = 0
		if err := readRows(r, h.count, c.size, []column{c}); err != nil {
			return err
		}
	}
	return nil
}

func readRows(r io.Reader, count, stride int, columns []column) error {
	rows := min(count, 1<<17/stride+1)
	buffer := make([]byte, rows*stride)
	for first := 0; first < count; first += rows {
		n := min(rows, count-first)
		if _, err := io.ReadFull(r, buffer[:n*stride]); err != nil {
			return err
		}
		for _, c := range columns {
			for i := range n {
				word, fits := c.word(buffer[i*stride+c.offset:])
				if !fits {
					return fmt.Errorf("record %d: %s does not fit 32 bits", first+i, c.name)
				}
				binary.LittleEndian.PutUint32(c.out[(first+i)*c.stride:], word)
			}
		}
	}
	return nil
}

// word converts one element to a float32's bits or a uint32. A signed -1 becomes all ones.
func (f *field) word(b []byte) (word uint32, fits bool) {
	if f.size == 4 && !f.bigEndian {
		return binary.LittleEndian.Uint32(b), true
	}
	var raw [8]byte
	if copy(raw[:], b[:f.size]); f.bigEndian {
		slices.Reverse(raw[:f.size])
	}
	bits, spare := binary.LittleEndian.Uint64(raw[:]), 64-8*f.size
	switch {
	case f.kind == 'f' && f.size == 8:
		return math.Float32bits(float32(math.Float64frombits(bits))), true
	case f.kind == 'i':
		bits = uint64(int64(bits) << spare >> spare)
	}
	return uint32(bits), bits <= math.MaxUint32 || bits == math.MaxUint64
}
