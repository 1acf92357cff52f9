package ply

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// scalar is a number's type. Its size is 0 for none.
type scalar struct {
	size int
	kind byte // i, u or f
}

var scalars = map[string]scalar{
	"char": {1, 'i'}, "uchar": {1, 'u'}, "short": {2, 'i'}, "ushort": {2, 'u'}, "int": {4, 'i'}, "uint": {4, 'u'}, "float": {4, 'f'}, "double": {8, 'f'},
	"int8": {1, 'i'}, "uint8": {1, 'u'}, "int16": {2, 'i'}, "uint16": {2, 'u'}, "int32": {4, 'i'}, "uint32": {4, 'u'}, "float32": {4, 'f'}, "float64": {8, 'f'},
	"int64": {8, 'i'}, "uint64": {8, 'u'},
}

type property struct {
	name          string
	length, value scalar // a list has a length
}

type element struct {
	name       string
	count      int
	properties []property
}

type header struct {
	order    binary.ByteOrder // nil for text
	elements []element
	lines    int
}

// maxHeaderLines is far more than comments ever take.
const maxHeaderLines = 10000

// readHeader leaves r at the first element.
func readHeader(r *bufio.Reader) (*header, error) {
	h, hasFormat := &header{}, false
	for started := false; h.lines < maxHeaderLines; {
		raw, err := r.ReadSlice('\n')
		h.lines++
		words := strings.Fields(strings.ToLower(string(raw)))
		switch {
		case len(words) == 0 && err == nil:
		case !started:
			if started = len(words) == 1 && words[0] == "ply"; !started {
				return nil, errors.New(`not a PLY file: its first line must be "ply", ending in LF or CRLF`)
			}
		case len(words) == 1 && words[0] == "end_header" && hasFormat:
			return h, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: the header is cut short, or a line of it is too long", h.lines)
		case h.parse(words):
			hasFormat = hasFormat || words[0] == "format"
		default:
			return nil, fmt.Errorf("line %d: %.60q does not belong in a PLY header here", h.lines, strings.TrimSpace(string(raw)))
		}
	}
	return nil, fmt.Errorf("the header has over %d lines", maxHeaderLines)
}

// parse reports whether it understands a line.
func (h *header) parse(words []string) (ok bool) {
	switch n := len(words); {
	case words[0] == "comment" || words[0] == "obj_info":
		return true
	case words[0] == "format" && n == 3:
		h.order, ok = map[string]binary.ByteOrder{"ascii": nil, "binary_little_endian": binary.LittleEndian, "binary_big_endian": binary.BigEndian}[words[1]]
		return ok
	case words[0] == "element" && n == 3:
		count, err := strconv.ParseUint(words[2], 10, 32)
		h.elements = append(h.elements, element{name: words[1], count: int(count)})
		return err == nil
	case words[0] == "property" && len(h.elements) > 0 && (n == 3 || n == 5 && words[1] == "list"):
		p, e := property{name: words[n-1], value: scalars[words[n-2]]}, &h.elements[len(h.elements)-1]
		if n == 5 {
			p.length = scalars[words[2]]
		}
		e.properties = append(e.properties, p)
		return p.value.size > 0 && (n == 3 || p.length.size > 0)
	}
	return false
}
