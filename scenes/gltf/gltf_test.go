package gltf

import (
	"encoding/base64"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

var payload = slices.Concat(scenes.Bytes([]float32{0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}), []byte{0, 1, 2, 3})

const sample = `{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [3, 0]}],
"nodes": [
 {"name": "a", "mesh": 1, "translation": [10, 0, 0], "children": [1, 2]},
 {"name": "b", "mesh": 0, "rotation": [0, 0, 0.70710678, 0.70710678], "scale": [2, -1, 1]},
 {"camera": 0, "translation": [0, 0, 5]},
 {"name": "c", "mesh": 0, "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,7,0,1]},
 {"name": "unplaced", "mesh": 0}],
"cameras": [{"perspective": {"yfov": 0.5}}], "materials": [{"alphaMode": "MASK"}],
"meshes": [
 {"name": "strip", "primitives": [{"attributes": {"POSITION": 0}, "mode": 1}, {"attributes": {"POSITION": 0}, "indices": 1, "mode": 5, "material": 0}]},
 {"name": "fan", "primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
 {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 4, "type": "SCALAR"}],
"bufferViews": [{"buffer": 0, "byteLength": 52}],
"buffers": [{"byteLength": 52, "uri": "my%20data.bin"}]}`

func read(data []byte) (*scenes.Scene, error) {
	scene, err := Read("test", data, func(name string) ([]byte, error) {
		if name != "my data.bin" {
			return nil, fs.ErrNotExist
		}
		return payload, nil
	})
	if err != nil {
		return nil, err
	}
	tlas, _ := scene.Main()
	return scene, tlas.Validate()
}

func glb() []byte {
	text := strings.Replace(sample, `, "uri": "my%20data.bin"`, "", 1)
	text += strings.Repeat(" ", -len(text)&3)
	word := func(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	return slices.Concat([]byte("glTF"), word(2), word(28+len(text)+len(payload)), word(len(text)), []byte("JSON"+text), word(len(payload)), []byte("BIN\x00"), payload)
}

func TestHierarchy(t *testing.T) {
	for name, data := range map[string]string{
		"external":     sample,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"embedded":     strings.Replace(sample, "my%20data.bin", "data:application/octet-stream;base64,"+base64.StdEncoding.EncodeToString(payload), 1),
		"GLB":          string(glb()),
	} {
		scene, err := read([]byte(data))
		if err != nil {
			t.Fatal(name, err)
		}
		tlas, camera := scene.Main()
		var got []string
		for _, in := range tlas.Instances {
			got = append(got, in.Name+" "+tlas.BLASes[in.BLAS].Name)
		}
		if !slices.Equal(got, []string{"c strip", "a fan", "b strip"}) || len(tlas.BLASes) != 2 {
			t.Fatal(name, got)
		}
		strip, m := tlas.BLASes[0].Geometries, tlas.Instances[2].Transform.Affine()
		if len(strip) != 1 || !strip[0].NonOpaque || !slices.Equal(strip[0].Triangles, [][3]uint32{{0, 1, 2}, {1, 3, 2}}) {
			t.Error(name, strip)
		}
		if p := m.Point(geom.V(1, 1, 0)); p.Sub(geom.V(11, 2, 0)).Len() > 1e-6 || tlas.Instances[2].Flags != 0 {
			t.Error(name, p)
		}
		if *camera != (scenes.Camera{Position: geom.V(10, 0, 5), Forward: geom.V(0, 0, -1), Up: geom.V(0, 1, 0), FovY: 0.5}) {
			t.Error(name, camera)
		}
	}
}

func TestErrorsNamePlaceAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{`"2.0"`, `"1.0"`, "only glTF 2"},
		{`"scene": 0`, `"scene": 0,`, "bad JSON on line 1"},
		{`"scene": 0`, `"scene": 1`, "scene 1 is out of range"},
		{`"scene": 0`, `"extensionsRequired": ["EXT_new"]`, `requires the extension "EXT_new"`},
		{`[1, 2]`, `[1, 0]`, "cycle"},
		{`[1, 2]`, `[1, 1]`, "two parents"},
		{`[1, 2]`, `[-1]`, "node 0: child node -1 is out of range"},
		{`[10, 0, 0]`, `[10]`, "wrong length"},
		{`"mesh": 1`, `"mesh": 2`, "node 0: mesh 2 is out of range"},
		{`"count": 4, "type": "VEC3"`, `"count": 3, "type": "VEC3"`, "vertex 3 is out of range"},
		{`"count": 4, "type": "VEC3"`, `"count": 4000000000, "type": "VEC3"`, "accessor 0: 4000000000 elements do not fit"},
		{`"bufferView": 0, "componentType": 5126, "count": 4`, `"componentType": 5126, "count": 4000000000`, "times the size of its files"},
		{`"mode": 6`, `"mode": 4`, "do not make whole triangles"},
		{`"buffer": 0,`, `"buffer": 0, "byteOffset": 4,`, "does not fit its buffer"},
		{`"byteLength": 52, "uri"`, `"byteLength": 99, "uri"`, "cut short"},
		{"my%20data", "lost", "does not exist"},
		{"my%20data", "https://example.com/a", "nothing is fetched"},
		{"my%20data", `\\\\server\\a`, "nothing is fetched"},
	} {
		if _, err := read([]byte(strings.Replace(sample, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, whole := range [][]byte{glb(), []byte(sample)} {
		for n := range whole {
			if _, err := read(whole[:n]); err == nil {
				t.Fatalf("%d of %d bytes were accepted", n, len(whole))
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Add(glb())
	f.Fuzz(func(t *testing.T, data []byte) {
		if scene, err := read(data); err == nil {
			if tlas, _ := scene.Main(); tlas.Stats().InstancedTriangles == 0 && !tlas.Bounds().Empty() {
				t.Fatal("bounds with no triangles")
			}
		}
	})
}
