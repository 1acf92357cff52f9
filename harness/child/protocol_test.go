package child

import (
	"bufio"
	"bytes"
	"testing"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
)

func encode(tlas *scenes.TLAS, set *scenes.RaySet) []byte {
	var b bytes.Buffer
	w := bufio.NewWriter(&b)
	putScene(w, tlas)
	putRays(w, set)
	_ = w.Flush() // a Buffer never fails
	return b.Bytes()
}

func decode(data []byte) (*scenes.TLAS, *scenes.RaySet, error) {
	r := &reader{Reader: bufio.NewReader(bytes.NewReader(data))}
	tlas, set := getScene(r), getRays(r)
	return tlas, set, r.err
}

func TestScenesAndRaysArriveWhole(t *testing.T) {
	for _, c := range hard.Cases {
		tlas, set := c.Make(new(geom.NewRand(1, 0)))
		got, rays, err := decode(encode(tlas, set))
		for _, b := range tlas.BLASes {
			b.Geometries = b.Defined()
		}
		if err != nil || got.Hash() != tlas.Hash() || rays.Hash() != set.Hash() {
			t.Errorf("%s: changed (%v)", c.Name, err)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	whole := encode(hard.Of([]scenes.Geometry{hard.Grid(1)}, geom.Identity()), scenes.NewRaySet(make([]scenes.Ray, 2)))
	for n := range whole {
		if _, _, err := decode(whole[:n]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(whole))
		}
	}
}
