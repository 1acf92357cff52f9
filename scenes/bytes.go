package scenes

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Record is the pointer-free types whose memory is also their form in files,
// pipes and device buffers. Every supported CPU is little-endian.
type Record interface {
	~uint8 | ~uint32 | ~uint64 | ~float32 | Ray | Hit | Transform | [3]float32 | [3]uint32 | [2][3]float32
}

// Bytes returns the memory of a slice of records.
func Bytes[T Record](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// digest hashes a sequence of arrays, each with its length.
type digest struct{ *xxh3.Hasher }

func (d digest) add(arrays ...[]byte) {
	for _, a := range arrays {
		_, _ = d.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(a)))) // a hash never fails
		_, _ = d.Write(a)
	}
}

func (d digest) String() string { return fmt.Sprintf("xxh3:%x", d.Sum128().Bytes()) }

func flag(b bool) []byte {
	if b {
		return []byte{1}
	}
	return nil
}

// Hash identifies all that can affect a hit or a build. Names do not.
func (t *TLAS) Hash() string {
	d := digest{xxh3.New()}
	d.add(Bytes([]uint64{uint64(len(t.BLASes))}))
	for _, b := range t.BLASes {
		d.add(Bytes([]uint64{uint64(len(b.Geometries))}))
		for i := range b.Geometries {
			g := &b.Geometries[i]
			d.add(Bytes(g.Vertices), Bytes(g.Triangles), Bytes(g.AABBs), flag(g.NonOpaque), flag(g.Transform != nil))
			if g.Transform != nil {
				d.add(Bytes([]Transform{*g.Transform}))
			}
		}
	}
	for i := range t.Instances {
		in := &t.Instances[i]
		d.add(Bytes([]Transform{in.Transform}), Bytes([]uint32{in.BLAS, uint32(in.Mask), uint32(in.Flags)}))
	}
	return d.String()
}

// Hash identifies the rays, their controls and the kind of query.
func (s *RaySet) Hash() string {
	d := digest{xxh3.New()}
	d.add(Bytes(s.Rays), Bytes(s.Controls), flag(s.Occlusion))
	return d.String()
}
