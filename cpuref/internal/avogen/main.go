// Avogen is the source of the CPU reference's assembly. It emits each traversal
// kernel for AVX2 and AVX-512 from one description, and the builder's loops.
package main

import (
	"flag"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	builder := flag.Bool("builder", false, "emit the builder's loops, not the traversal kernels")
	flag.Parse()
	ConstraintExpr("!purego")
	if *builder {
		emitBound()
		emitUnion()
		emitSplit()
	} else {
		emitPacketLoad("loadPacket")
		for _, w := range []lanes{avx2, avx512} {
			for i, query := range []string{"Closest", "Occluded"} {
				emitWave(fmt.Sprint("wave", query, w), w, i == 1)
				emitPacket(fmt.Sprint("packet", query, w), w, i == 1)
			}
		}
	}
	Generate()
}
