package meshopt

func putIndex(out []byte, stride int, index uint32) []byte {
	for k := range stride {
		out[k] = byte(index >> (8 * k))
	}
	return out[stride:]
}

// indices undoes deltas from either of two running values.
func indices(s *stream, out []byte, stride int, _ []byte) {
	var last [2]uint32
	for len(out) > 0 {
		x := s.varint()
		last[x&1] += unzigzag(x >> 1)
		out = putIndex(out, stride, last[x&1])
	}
}

// recent remembers the last 16 things.
type recent[T uint32 | [2]uint32] struct {
	ring [16]T
	head byte
}

func (r *recent[T]) push(x T) {
	r.head++
	r.ring[r.head%16] = x
}

func (r *recent[T]) back(age byte) T { return r.ring[(r.head-age)%16] }

// triangles rebuilds each triangle from a code that refers to recent edges and vertices.
func triangles(s *stream, out []byte, stride int, table []byte) {
	var edges recent[[2]uint32]
	var vertices recent[uint32]
	var next, last uint32
	// corner returns the vertex for a nibble, and whether it is new.
	corner := func(nibble, youngest byte) (uint32, bool) {
		switch nibble {
		case 0:
			next++
			return next - 1, true
		case 15:
			last += unzigzag(s.varint())
			return last, true
		}
		return vertices.back(nibble - youngest), false
	}
	for _, code := range s.take(len(out) / stride / 3) {
		var t [3]uint32
		var fresh [3]bool
		if high, low := code>>4, code&15; high < 15 {
			t[0], t[1] = edges.back(high)[0], edges.back(high)[1]
			if low == 13 || low == 14 {
				last += uint32(low-13)*2 - 1
				t[2], fresh[2] = last, true
			} else {
				t[2], fresh[2] = corner(low, 0)
			}
		} else {
			nibbles := table[low]
			if low >= 14 {
				if nibbles = s.take(1)[0]; nibbles == 0 {
					next = 0
				}
			}
			for i, nibble := range [3]byte{low / 15 * 15, nibbles >> 4, nibbles & 15} {
				t[i], fresh[i] = corner(nibble, 1)
			}
			edges.push([2]uint32{t[1], t[0]})
		}
		edges.push([2]uint32{t[2], t[1]})
		edges.push([2]uint32{t[0], t[2]})
		for i, index := range t {
			if out = putIndex(out, stride, index); fresh[i] {
				vertices.push(index)
			}
		}
	}
}
