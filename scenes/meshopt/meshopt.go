// Package meshopt decodes buffer views that are compressed as Khronos's
// EXT_meshopt_compression specifies.
package meshopt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"example.com/rtbench/scenes/geom"
)

// View describes the elements of a compressed buffer view.
type View struct {
	Count, ByteStride int
	Mode, Filter      string
}

// maxRatio is more than any mode can compress by, and so bounds what a
// stream's claims may allocate.
const maxRatio = 128

var errCorrupt = errors.New("the meshopt data is corrupt or cut short")

// Decode returns the elements of a stream.
func (v View) Decode(data []byte) ([]byte, error) {
	var decode func(s *stream, out []byte, stride int, tail []byte)
	magic, tail, fits := byte(0), 0, v.ByteStride == 2 || v.ByteStride == 4
	switch v.Mode {
	case "ATTRIBUTES":
		decode, magic, tail, fits = attributes, 0xa0, max(32, v.ByteStride), v.ByteStride > 0 && v.ByteStride <= 256 && v.ByteStride%4 == 0
	case "TRIANGLES":
		decode, magic, tail, fits = triangles, 0xe1, 16, fits && v.Count%3 == 0
	case "INDICES":
		decode, magic, tail = indices, 0xd1, 4
	}
	switch {
	case decode == nil || !fits || v.Count < 0:
		return nil, fmt.Errorf("meshopt mode %.20q cannot have %d elements of %d bytes", v.Mode, v.Count, v.ByteStride)
	case len(data) <= tail || v.Count > maxRatio*len(data)/v.ByteStride:
		return nil, errCorrupt
	case data[0] != magic:
		return nil, fmt.Errorf("meshopt header %#x: only %#x can be read", data[0], magic)
	}
	s, out := stream{data: data[1 : len(data)-tail]}, make([]byte, v.Count*v.ByteStride)
	if decode(&s, out, v.ByteStride, data[len(data)-tail:]); s.short || len(s.data) > 0 {
		return nil, errCorrupt
	}
	return out, v.unfilter(out)
}

// stream gives zeros once it has run out.
type stream struct {
	data  []byte
	short bool
}

func (s *stream) take(n int) (b []byte) {
	if n > len(s.data) {
		s.short = true
		return make([]byte, n)
	}
	b, s.data = s.data[:n], s.data[n:]
	return b
}

func (s *stream) varint() uint32 {
	x, n := binary.Uvarint(s.data)
	s.data, s.short = s.data[max(n, 0):], s.short || n <= 0
	return uint32(x)
}

func unzigzag[T uint8 | uint32](x T) T { return x>>1 ^ -(x & 1) }

// attributes undoes a delta coding of each byte of the elements, in blocks.
func attributes(s *stream, out []byte, stride int, tail []byte) {
	const group = 16
	previous, size := tail[len(tail)-stride:], min(8192/stride&^(group-1), 256)*stride
	for ; len(out) > 0 && !s.short; out = out[min(size, len(out)):] {
		count := min(size, len(out)) / stride
		groups := (count + group - 1) / group
		for k := range stride {
			widths, value := s.take((groups+3)/4), previous[k]
			for g := range groups {
				bits := [4]int{0, 2, 4, 8}[widths[g/4]>>(g%4*2)&3]
				packed, escape := s.take(group*bits/8), byte(1<<bits-1)
				for i := range group {
					var delta byte
					if bits > 0 {
						if delta = packed[i*bits/8] >> (8 - bits - i*bits%8) & escape; delta == escape && bits < 8 {
							delta = s.take(1)[0]
						}
					}
					if value += unzigzag(delta); g*group+i < count {
						out[(g*group+i)*stride+k] = value
					}
				}
			}
		}
		previous = out[(count-1)*stride:]
	}
}

func (v View) unfilter(out []byte) error {
	switch {
	case v.Filter == "" || v.Filter == "NONE":
	case v.Filter == "EXPONENTIAL" && v.ByteStride%4 == 0:
		for ; len(out) > 0; out = out[4:] {
			x := int32(binary.LittleEndian.Uint32(out))
			binary.LittleEndian.PutUint32(out, math.Float32bits(float32(math.Ldexp(float64(x<<8>>8), int(x>>24)))))
		}
	case v.Filter == "QUATERNION" && v.ByteStride == 8:
		for ; len(out) > 0; out = out[8:] {
			part := func(i int) int16 { return int16(binary.LittleEndian.Uint16(out[2*i:])) }
			// The last part has the scale, and in its low bits the place of the component left out.
			p, omitted := geom.V(float64(part(0)), float64(part(1)), float64(part(2))).Scale(math.Sqrt2/2/float64(part(3)|3)), int(part(3)&3)
			for i, x := range [4]float64{math.Sqrt(max(0, 1-p.Dot(p))), p.X, p.Y, p.Z} {
				binary.LittleEndian.PutUint16(out[(omitted+i)%4*2:], uint16(int16(math.Round(max(-1, min(x, 1))*math.MaxInt16))))
			}
		}
	default: // the octahedral filter is for normals, which are never read
		return fmt.Errorf("meshopt filter %.20q cannot be used here", v.Filter)
	}
	return nil
}
