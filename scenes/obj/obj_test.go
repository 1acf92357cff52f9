package obj

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/rtbench/scenes"
)

const square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0.5\nf 1 2 3 4\n"

func TestFilesAsTheyAreSaved(t *testing.T) {
	want := scenes.Geometry{Vertices: [][3]float32{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0.5}}, Triangles: [][3]uint32{{0, 1, 2}, {0, 2, 3}}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(square)
	for name, text := range map[string]string{
		"clean":         square,
		"CRLF":          strings.ReplaceAll(square, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(square, "\n", "\r"),
		"BOM":           "\ufeff" + square,
		"UTF-16":        utf16,
		"upper case":    strings.ToUpper(square),
		"no last line":  strings.TrimSpace(square),
		"blanks":        strings.NewReplacer("\n", " \t\n\n  ", " ", "\t ").Replace(square),
		"comments":      "# caf\xe9 \\\nmtllib C:\\models\\\n" + strings.ReplaceAll(square, "\n", " # note\n"),
		"continuation":  strings.Replace(square, "f 1 2", "f 1 \\\r\n2 \\\n", 1),
		"faces first":   "f 1 2 3 4\n" + strings.TrimSuffix(square, "f 1 2 3 4\n"),
		"all the trims": "o a\nv 0 0 0 1\nvt 0 0\nv +1. 0 0 .2 .3 .4\nvn 0 0 1\nv 1e0 1 0\nv 0 1 .5\nl 1 2\ns off\nf -4/1/1 -3//1 3/1 4\n",
	} {
		if got, err := Read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"v 0 0":                     "line 1: a number is missing",
		"\r\nv 0,5 0 0":             `line 2: "0,5" is not a number: use a decimal point`,
		square + "f 1 2 5":          "line 6: vertex 5 is out of range",
		square + "f 1 2 4294967299": "line 6: vertex 4294967299 is out of range",
		square + "f 0 1 2":          "line 6: vertex 0 is out of range",
		square + "f 1 2 -5":         "line 6: vertex -5 is out of range",
		square + "f 1 2":            "line 6: a face needs at least three corners",
		square + "f 1 2 x":          `line 6: "x" is not a vertex number`,
		"v\u00a00 0 0\n" + square:   "is not an OBJ statement",
		"v\x00 \x000\x00":           "binary data, or UTF-16",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(square)
	f.Add("v 0 0 0\nv 2 1 0\nv 0 2 nan\nv 1 1 0\nf 1/1 2//2 \\\n-2 -1 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := Read(strings.NewReader(text)); err == nil {
			if err := (&scenes.TLAS{BLASes: []*scenes.BLAS{{Geometries: []scenes.Geometry{g}}}}).Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
