package npy

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/rtbench/scenes"
)

// NumPy wrote the files in testdata. Those named v1 are also what rtbench writes.

var (
	rays     = []scenes.Ray{{Origin: [3]float32{1, 2, 3}, Direction: [3]float32{0, 0, -1}, TMax: scenes.Miss().T}, {Origin: [3]float32{4, 5, 6}, TMin: 0.5, Direction: [3]float32{1, 0, 0}, TMax: 9}}
	occluded = &scenes.RaySet{Rays: rays, Controls: []scenes.Control{scenes.NewControl(4, 255), scenes.NewControl(20, 1)}, Occlusion: true}
	hits     = []scenes.Hit{{T: 2.5, U: 0.25, V: 0.5, Instance: 7, Geometry: 1, Primitive: 9}, scenes.Miss()}
)

func file(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".npy"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readRays(data []byte) (*scenes.RaySet, error) {
	return ReadRays(bytes.NewReader(data), int64(len(data)))
}
func readHits(data []byte) ([]scenes.Hit, error) {
	return ReadHits(bytes.NewReader(data), int64(len(data)))
}

func TestRead(t *testing.T) {
	for name, want := range map[string]*scenes.RaySet{"plain": scenes.NewRaySet(rays), "fortran-double": scenes.NewRaySet(rays), "rays-v1": occluded, "shuffled": occluded} {
		data := file(t, name)
		if got, err := readRays(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
		for n := range data {
			if _, err := readRays(data[:n]); err == nil {
				t.Fatalf("%s: %d of %d bytes were accepted", name, n, len(data))
			}
		}
	}
	for _, name := range []string{"hits-v1", "hits-signed"} {
		if got, err := readHits(file(t, name)); err != nil || !slices.Equal(got, hits) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestWriteMatchesNumPy(t *testing.T) {
	var r, h bytes.Buffer
	if WriteRays(&r, occluded) != nil || WriteHits(&h, hits) != nil {
		t.Fatal("cannot write")
	}
	// NumPy leaves room in the header for the array to grow.
	words := func(data []byte) [][]byte { return bytes.Fields(data[10:]) }
	if !reflect.DeepEqual(words(r.Bytes()), words(file(t, "rays-v1"))) || !reflect.DeepEqual(words(h.Bytes()), words(file(t, "hits-v1"))) {
		t.Errorf("%q\n%q", r.Bytes(), h.Bytes())
	}
}

func TestErrors(t *testing.T) {
	change := func(name, from, to string) []byte { return bytes.Replace(file(t, name), []byte(from), []byte(to), 1) }
	for want, data := range map[string][]byte{
		".npz":                 []byte("PK\x03\x04 and so on"),
		"not a NumPy":          []byte("1,2,3,0,0,0,1,9\n"),
		"rays are (N, 8)":      change("plain", "(2, 8)", "(2, 7)"),
		"holds 2 of 999999999": change("plain", "(2, 8), }        ", "(999999999, 8), }"),
		"unsupported array":    change("plain", "(2, 8)", "(16,) "),
		`no field "origin"`:    file(t, "hits-v1"),
		`"tmin" has 1 of type`: change("rays-v1", "'tmin', '<f4'", "'tmin', '<i4'"),
	} {
		if _, err := readRays(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"plain", "fortran-double", "shuffled", "hits-signed"} {
		f.Add(file(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if hits, _ := readHits(data); len(hits) > len(data) {
			t.Fatal("more hits than bytes")
		}
		set, err := readRays(data)
		if err != nil {
			return
		}
		var b bytes.Buffer
		if err := WriteRays(&b, set); err != nil {
			t.Fatal(err)
		}
		if again, err := readRays(b.Bytes()); err != nil || again.Hash() != set.Hash() {
			t.Fatal("the rays do not survive a round trip", err)
		}
	})
}
