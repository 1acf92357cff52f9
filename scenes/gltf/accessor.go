package gltf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// Component types.
const (
	int8Type = 5120 + iota
	uint8Type
	int16Type
	uint16Type
	_
	uint32Type
	floatType
)

var (
	componentBytes = map[int]int{int8Type: 1, uint8Type: 1, int16Type: 2, uint16Type: 2, uint32Type: 4, floatType: 4}
	components     = map[string]int{"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
)

type accessorKey struct {
	index    int
	kind     string
	integers bool
}

// floats returns an accessor's numbers. Callers share them and must not change them.
func (f *file) floats(i int, kind string) ([]float32, error) {
	words, err := f.words(accessorKey{i, kind, false})
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(words))), len(words)), err
}

// integers is floats for an accessor of unsigned integers.
func (f *file) integers(i int, kind string) ([]uint32, error) {
	return f.words(accessorKey{i, kind, true})
}

// triples views an array as one of vertices or triangles.
func triples[T float32 | uint32](s []T) [][3]T {
	return unsafe.Slice((*[3]T)(unsafe.Pointer(unsafe.SliceData(s))), len(s)/3)
}

func (f *file) words(key accessorKey) ([]uint32, error) {
	a, err := item(f.Accessors, "accessor", key.index)
	if err != nil || f.decoded[key] != nil {
		return f.decoded[key], err
	}
	if f.decoded[key], err = f.decode(a, key); err != nil {
		return nil, fmt.Errorf("accessor %d: %w", key.index, err)
	}
	return f.decoded[key], nil
}

func (f *file) decode(a *accessor, key accessorKey) ([]uint32, error) {
	if a.Type != key.kind {
		return nil, fmt.Errorf("its type is %q, but %s is needed", a.Type, key.kind)
	}
	n := components[a.Type]
	out, err := f.read(a.source, a.Count, n, key.integers, a.Normalized)
	if err != nil || a.Sparse == nil {
		return out, err
	}
	places, err := f.read(a.Sparse.Indices, a.Sparse.Count, 1, true, false)
	if err != nil {
		return nil, err
	}
	from := a.Sparse.Values
	from.ComponentType = a.ComponentType
	values, err := f.read(from, a.Sparse.Count, n, key.integers, a.Normalized)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		if int(place) >= a.Count {
			return nil, fmt.Errorf("sparse index %d is out of range (there are %d)", place, a.Count)
		}
		copy(out[int(place)*n:], values[i*n:][:n])
	}
	return out, nil
}

// read returns count elements of n components, as integers or as float bits.
// They are zero if the source has no buffer view.
func (f *file) read(s source, count, n int, integers, normalized bool) ([]uint32, error) {
	size := componentBytes[s.ComponentType]
	if size == 0 || integers && (s.ComponentType == int8Type || s.ComponentType == int16Type || s.ComponentType == floatType) {
		return nil, fmt.Errorf("component type %d cannot be used here", s.ComponentType)
	}
	if count < 0 || count > math.MaxUint32 || s.ByteOffset < 0 {
		return nil, errors.New("its count or offset is out of range")
	}
	var data []byte
	var stride int
	if s.BufferView != nil {
		var err error
		if data, stride, err = f.view(*s.BufferView); err != nil {
			return nil, err
		}
		if stride == 0 {
			stride = n * size
		}
		if count > 0 && (count-1)*stride+n*size > len(data)-s.ByteOffset {
			return nil, fmt.Errorf("%d elements do not fit buffer view %d", count, *s.BufferView)
		}
	}
	if err := f.spend(4 * count * n); err != nil {
		return nil, err
	}
	out := make([]uint32, count*n)
	for i := 0; i < count && s.BufferView != nil; i++ {
		element := data[s.ByteOffset+i*stride:]
		for k := range n {
			out[i*n+k] = component(element[k*size:], s.ComponentType, integers, normalized)
		}
	}
	return out, nil
}

func component(b []byte, kind int, integer, normalized bool) uint32 {
	var x, full int64
	switch kind {
	case floatType:
		return binary.LittleEndian.Uint32(b)
	case int8Type:
		x, full = int64(int8(b[0])), math.MaxInt8
	case uint8Type:
		x, full = int64(b[0]), math.MaxUint8
	case int16Type:
		x, full = int64(int16(binary.LittleEndian.Uint16(b))), math.MaxInt16
	case uint16Type:
		x, full = int64(binary.LittleEndian.Uint16(b)), math.MaxUint16
	default:
		x, full = int64(binary.LittleEndian.Uint32(b)), math.MaxUint32
	}
	switch {
	case integer:
		return uint32(x)
	case normalized:
		return math.Float32bits(max(float32(x)/float32(full), -1))
	}
	return math.Float32bits(float32(x))
}
