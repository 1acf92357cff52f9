package parallel

import (
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := NewPool(rapid.IntRange(1, 17).Draw(t, "threads"))
		defer p.Close()
		busy := make([]atomic.Int32, p.Workers())
		for range 3 {
			seen, grain := make([]int, rapid.IntRange(0, 500).Draw(t, "items")), rapid.IntRange(1, 40).Draw(t, "grain")
			p.For(len(seen), grain, func(worker, lo, hi int) {
				overlaps := int(busy[worker].Add(1))
				for i := lo; i < hi; i++ {
					seen[i] += overlaps + lo%grain
				}
				busy[worker].Add(-1)
			})
			if slices.ContainsFunc(seen, func(n int) bool { return n != 1 }) {
				t.Fatal(seen)
			}
		}
	})
}
