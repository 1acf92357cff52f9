package bvh

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/rtbench/scenes/geom"
)

func randomBoxes(seed uint64, n int, spread float64) []Box {
	r, boxes := geom.NewRand(seed, 0), make([]Box, n)
	for i := range boxes {
		p := r.Sphere().Scale(spread * r.Float())
		boxes[i] = NewBox(geom.Box{Lo: p, Hi: p.Add(geom.V(1, 2, 0))}, uint32(i))
	}
	return boxes
}

func singles(_, _ int, prims []Box) (uint32, bool) { return prims[0].ID, len(prims) == 1 }

func TestTreesHoldEveryPrimitiveOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, width := rapid.SampledFrom([]int{1, 2, 9, 17, 300, 3 * forkSize}).Draw(t, "n"), rapid.SampledFrom([]int{2, 4, 8, 16}).Draw(t, "width")
		boxes := randomBoxes(rapid.Uint64().Draw(t, "seed"), n, rapid.SampledFrom([]float64{0, 100, 1e30}).Draw(t, "spread"))
		original, seen := slices.Clone(boxes), make([]int, n)
		var walk func(*Node)
		walk = func(node *Node) {
			children := node.Children(width, nil)
			for _, c := range children {
				if both := Union([]Box{node.Box, c.Box}); len(children) > width || both.Widen() != node.Box.Widen() {
					t.Fatalf("%d children, of which %v is in %v", len(children), c.Box, node.Box)
				}
				if !c.Leaf() {
					walk(c)
				} else if c.Box == original[c.Box.ID] {
					seen[c.Box.ID]++
				}
			}
		}
		walk(NewBuilder(0, rapid.IntRange(1, 3).Draw(t, "threads")).Build(boxes, Shape{width, 1}, singles))
		if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
			t.Fatal("a primitive is missing or repeated")
		}
	})
}

func TestFastSplitIsAsGoodAsThePortableOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		boxes := randomBoxes(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(2, 600).Draw(t, "n"), 50)
		var costs []float64
		for _, f := range []func([]Box, []Box, int, float32, *SplitScratch) int{split, splitPortable} {
			n := f(boxes, boxes, binsFor(len(boxes)), 1, new(SplitScratch))
			left, right := Union(boxes[:n]), Union(boxes[n:])
			costs = append(costs, float64(left.Area())*float64(n)+float64(right.Area())*float64(len(boxes)-n))
		}
		if math.Abs(costs[0]/costs[1]-1) > 1e-5 {
			t.Fatal(costs)
		}
	})
}
