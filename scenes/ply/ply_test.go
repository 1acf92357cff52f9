package ply

import (
	"encoding/binary"
	"reflect"
	"strings"
	"testing"

	"example.com/rtbench/scenes"
)

const (
	head   = "ply\nformat ascii 1.0\ncomment a square\nelement vertex 4\nproperty float x\nproperty double y\nproperty short z\nproperty uchar red\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
	square = head + "0 0 0 9\n1 0 0 9\n1 1.5 0 9\n0 1 -2 9\n4 0 1 2 3\n"
)

func encoded(name string, order binary.ByteOrder) string {
	type vertex struct {
		X   float32
		Y   float64
		Z   int16
		Red uint8
	}
	data, _ := binary.Append([]byte(strings.Replace(head, "ascii", name, 1)), order, []vertex{{0, 0, 0, 9}, {1, 0, 0, 9}, {1, 1.5, 0, 9}, {0, 1, -2, 9}})
	data, _ = binary.Append(append(data, 4), order, []int32{0, 1, 2, 3})
	return string(data)
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	want := scenes.Geometry{Vertices: [][3]float32{{0, 0, 0}, {1, 0, 0}, {1, 1.5, 0}, {0, 1, -2}}, Triangles: [][3]uint32{{0, 1, 2}, {0, 2, 3}}}
	for name, file := range map[string]string{
		"clean": square, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(square, "\n", "\r\n"), "upper case": strings.ToUpper(square),
		"blanks": strings.ReplaceAll(square, "\n", " \n\n"), "no last line": strings.TrimSpace(square),
		"little": encoded("binary_little_endian", binary.LittleEndian), "big": encoded("binary_big_endian", binary.BigEndian),
	} {
		if got, err := Read(strings.NewReader(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
		for n := range strings.TrimSpace(file) {
			if _, err := Read(strings.NewReader(file[:n])); err == nil {
				t.Fatalf("%s: %d of %d bytes were accepted", name, n, len(file))
			}
		}
	}
}

func TestErrorsNamePlaceAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"ply", "obj", "not a PLY file"},
		{"float x", "real x", "line 5: "},
		{"float x", "float w", "needs the properties x, y and z"},
		{"vertex 4", "vertex 4000000000", "line 16, vertex 4: it has more numbers"},
		{"face 1", "face 0", "line 16: there are more elements"},
		{"2 3\n", "2 4\n", "line 16, face 0: vertex 4 is out of range"},
		{"1.5", "1,5", "line 14, vertex 2: \"1,5\" is not a number"},
	} {
		if _, err := Read(strings.NewReader(strings.Replace(square, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(square)
	f.Add(encoded("binary_big_endian", binary.BigEndian))
	f.Fuzz(func(t *testing.T, file string) {
		if g, err := Read(strings.NewReader(file)); err == nil {
			if err := (&scenes.TLAS{BLASes: []*scenes.BLAS{{Geometries: []scenes.Geometry{g}}}}).Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
