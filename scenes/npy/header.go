// Package npy reads and writes rays and hits as NumPy arrays.
//
// Files are written as records of little-endian 32-bit fields. The readers also
// take what NumPy users tend to save instead: other widths and byte orders,
// Fortran order, and fields in another order, padded, or with extra ones.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const magic = "\x93NUMPY"

// header describes an array of records. A plain two-dimensional array is
// records of one unnamed field.
type header struct {
	fields  []field
	count   int // of records
	stride  int
	fortran bool
	plain   bool
}

type field struct {
	name         string
	kind         byte // f, u or i; others cannot be read
	bigEndian    bool
	size, length int // of an element, and in elements
	offset       int
}

const scalarPattern = `['"]([<>|=])([a-zA-Z])(\d{1,6})['"]`

var (
	shapeKey   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	fortranKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	plainKey   = regexp.MustCompile(`['"]descr['"]\s*:\s*` + scalarPattern)
	recordsKey = regexp.MustCompile(`['"]descr['"]\s*:\s*\[([^\]]*)\]`)
	fieldItem  = regexp.MustCompile(`\(\s*['"]([^'"]*)['"]\s*,\s*` + scalarPattern + `\s*(?:,\s*\(\s*(\d{1,6})\s*,?\s*\)\s*)?\)`)
)

// readHeader leaves r at the first record, once it knows that all are there.
func readHeader(r io.Reader, size int64) (*header, error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != magic {
		if string(start[:2]) == "PK" {
			return nil, errors.New("this is a .npz archive: save one array with numpy.save")
		}
		return nil, errors.New("not a NumPy .npy file")
	}
	used := int64(10)
	switch start[6] {
	case 1:
	case 2, 3:
		used = 12
	default:
		return nil, fmt.Errorf("unknown .npy version %d", start[6])
	}
	_, err := io.ReadFull(r, start[10:used])
	text := make([]byte, min(binary.LittleEndian.Uint32(start[8:]), 1<<16))
	if _, textErr := io.ReadFull(r, text); err != nil || textErr != nil || len(text) == 1<<16 {
		return nil, errors.New("the header is cut short or too long")
	}
	h, err := parseHeader(string(text))
	if err != nil {
		return nil, err
	}
	if held := (size - used - int64(len(text))) / int64(h.stride); held < int64(h.count) {
		return nil, fmt.Errorf("the file is cut short: it holds %d of %d records", held, h.count)
	}
	return h, nil
}

func parseHeader(text string) (*header, error) {
	bad := fmt.Errorf("unsupported array %.200q", strings.TrimSpace(text))
	match := shapeKey.FindStringSubmatch(text)
	if match == nil {
		return nil, bad
	}
	var shape []int
	for word := range strings.FieldsFuncSeq(match[1], func(r rune) bool { return r == ',' || r == ' ' }) {
		n, err := strconv.ParseUint(word, 10, 48)
		if err != nil {
			return nil, bad
		}
		shape = append(shape, int(n))
	}

	h := &header{}
	add := func(name string, scalar []string, length int) {
		size, _ := strconv.Atoi(scalar[2]) // digits, by the pattern
		if scalar[1] == "U" {
			size *= 4
		}
		h.fields = append(h.fields, field{name, scalar[1][0], scalar[0] == ">", size, length, h.stride})
		h.stride += size * length
	}
	if plain := plainKey.FindStringSubmatch(text); plain != nil && len(shape) == 2 && shape[1] < 1<<16 {
		h.plain, h.fortran = true, fortranKey.MatchString(text)
		add("", plain[1:], shape[1])
	} else if records := recordsKey.FindStringSubmatch(text); records != nil && len(shape) == 1 &&
		strings.Trim(fieldItem.ReplaceAllString(records[1], ""), ", ") == "" {
		for _, item := range fieldItem.FindAllStringSubmatch(records[1], -1) {
			length := 1
			if item[5] != "" {
				length, _ = strconv.Atoi(item[5])
			}
			add(strings.ToLower(item[1]), item[2:5], length)
		}
	}
	if h.stride == 0 {
		return nil, bad
	}
	h.count = shape[0]
	return h, nil
}

// writeHeader starts a version 1.0 file of n records.
func writeHeader(w io.Writer, fields string, n int) error {
	text := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%d,), }", fields, n)
	text += strings.Repeat(" ", -(len(text)+11)&63) + "\n"
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...))
	return err
}
