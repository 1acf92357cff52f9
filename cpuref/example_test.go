package cpuref_test

import (
	"fmt"
	"log"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

func Example() {
	triangle := scenes.Geometry{Vertices: [][3]float32{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, Triangles: [][3]uint32{{0, 1, 2}}}
	tlas := &scenes.TLAS{
		BLASes:    []*scenes.BLAS{{Geometries: []scenes.Geometry{triangle}}},
		Instances: []scenes.Instance{scenes.Place(0, geom.Identity()), scenes.Place(0, geom.Translation(geom.V(0, 0, 1)))},
	}
	if err := tlas.Validate(); err != nil {
		log.Fatal(err)
	}
	tracer, err := cpuref.New(tlas, cpuref.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer tracer.Close()

	hits := tracer.Trace(scenes.NewRaySet([]scenes.Ray{{Origin: [3]float32{0.25, 0.5, 3}, Direction: [3]float32{0, 0, -1}, TMax: 10}}))
	fmt.Printf("%+v\n", hits[0])
	// Output: {T:2 U:0.25 V:0.5 Instance:1 Geometry:0 Primitive:0}
}
