package city

import "testing"

func TestCountsMatchThePaper(t *testing.T) {
	for name, want := range map[string][4]int{
		"city": {2400, 250, 160, 120}, "city-1": {38613, 6878, 3468, 511}, "city-2": {29715, 4677, 2785, 788}, "city-3": {35344, 4637, 2634, 925},
	} {
		scene, err := Generate(name, Specs[name])
		if err != nil {
			t.Fatal(err)
		}
		tlas, _ := scene.Main()
		s := tlas.Stats()
		if got := [4]int{s.InstanceCount, s.BLASCount, s.SingleUseBLASCount, s.MaxInstancesPerBLAS}; got != want || tlas.Validate() != nil || !scene.Synthetic {
			t.Errorf("%s has counts %v (%v), want %v", name, got, tlas.Validate(), want)
		}
		if mean := s.UniqueTriangles / s.BLASCount; mean < 950 || mean > 1050 || s.InactiveTriangles+s.InactiveInstances > 0 {
			t.Errorf("%s has %d triangles a BLAS: %+v", name, mean, s)
		}
	}
}

func TestImpossibleCounts(t *testing.T) {
	for _, spec := range []Spec{{}, {Instances: 100, BLASes: 90, SingleUse: 20, MostInstances: 5}, {Instances: 9000, BLASes: 30, SingleUse: 20, MostInstances: 5}} {
		if _, err := Generate("", spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}
