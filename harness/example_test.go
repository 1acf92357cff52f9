package harness_test

import (
	"fmt"
	"log"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes/load"
)

// This judges a tracer of your own. The reference stands in for it here.
func ExampleStage_Verify() {
	scene, err := load.Scene("city")
	if err != nil {
		log.Fatal(err)
	}
	stage, err := harness.NewStage(scene, workload.Settings{Width: 64, Height: 36})
	if err != nil {
		log.Fatal(err)
	}
	rays := stage.Source.Primary()
	hits := stage.Reference.Trace(rays)
	hits[2000].T *= 1.01

	verdict, _, err := stage.Verify(rays, hits, nil)
	fmt.Println(verdict.Wrong, "wrong: ray", verdict.FirstWrong[0].Ray, err, stage.Close())
	// Output: 1 wrong: ray 2000 <nil> <nil>
}
