package load_test

import (
	"fmt"
	"log"

	"example.com/rtbench/scenes/load"
)

func ExampleScene() {
	scene, err := load.Scene("city")
	if err != nil {
		log.Fatal(err)
	}
	tlas, _ := scene.Main()
	fmt.Println(len(tlas.Instances), "instances of", len(tlas.BLASes), "BLASes")
	// Output: 2400 instances of 250 BLASes
}
