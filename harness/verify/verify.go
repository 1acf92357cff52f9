// Package verify judges hits.
//
// Vulkan promises no precision and lets ties go either way, so neither equal
// ids nor a tolerance on t can tell right from wrong. Each answer is judged
// against the geometry in float64: a hit must lie on the triangle that it
// names, and no answer may pass over a hit that rounding cannot explain away.
// The reference only says where a search of the scene is needed.
package verify

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/results"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

const (
	// Listed is how many wrong rays a verdict names.
	Listed = 8
	// AuditRays is how many of the reference's answers Audit checks.
	AuditRays = 4096
)

// Judge classes the answers got for a set, given the reference's answers want.
// If want is nil, every ray is searched for and right answers count as exact.
func Judge(o *oracle.Oracle, set *scenes.RaySet, got, want []scenes.Hit) (results.Verdict, []Class) {
	classes, parts := make([]Class, len(set.Rays)), make([]results.Verdict, parallel.Threads(0))
	distrust := want == nil
	if distrust {
		want = got
	}
	parallel.For(len(set.Rays), min(4096, len(set.Rays)/64+1), func(worker, lo, hi int) {
		var v results.Verdict
		var triangles [scenes.FetchSize]geom.Triangle
		for i := lo; i < hi; i++ {
			// The quick way out is for a hit that agrees with the reference.
			g, w, k := &got[i], &want[i], (i-lo)%scenes.FetchSize
			if k == 0 && !set.Occlusion {
				o.TLAS.Fetch(want[i:min(i+scenes.FetchSize, hi)], &triangles)
			}
			if !distrust && !set.Occlusion && w.Found() && g.Instance == w.Instance && g.Geometry == w.Geometry && g.Primitive == w.Primitive &&
				o.Snug(&set.Rays[i], g, &triangles[k]) {
				v.Errors[0]++
				continue
			}
			r := rule(o, &set.Rays[i], set.Control(i), &got[i], &want[i], distrust)
			if classes[i] = r.class; r.measured {
				v.Errors[bucket(r.units)]++
			}
			if r.class != Wrong && r.units > max(1, v.WorstError) {
				v.WorstError = r.units
			}
			if r.class == Wrong && len(v.FirstWrong) < Listed {
				v.FirstWrong = append(v.FirstWrong, results.WrongRay{Ray: i, Reason: r.reason()})
			}
		}
		merge(&parts[worker], &v)
	})

	var counts [Wrong + 1]int
	for _, c := range classes {
		counts[c]++
	}
	v := results.Verdict{
		Exact: counts[Exact], Tie: counts[Tie], Edge: counts[Edge], IntervalEnd: counts[IntervalEnd],
		Invalid: counts[Invalid], Wrong: counts[Wrong], Tolerance: scenes.Tolerance,
	}
	for i := range parts {
		merge(&v, &parts[i])
	}
	return v, classes
}

// bucket returns the histogram's entry for an error.
func bucket(units float64) int {
	const one = 1023 // its biased exponent
	exponent := int((math.Float64bits(units) + 1<<52 - 1) >> 52)
	return min(max(exponent-one, 0), len(results.Verdict{}.Errors)-1)
}

// merge adds the errors and wrong rays of part to v.
func merge(v, part *results.Verdict) {
	for i, n := range part.Errors {
		v.Errors[i] += n
	}
	v.WorstError = max(v.WorstError, part.WorstError)
	v.FirstWrong = append(v.FirstWrong, part.FirstWrong...)
	slices.SortFunc(v.FirstWrong, func(a, b results.WrongRay) int { return cmp.Compare(a.Ray, b.Ray) })
	v.FirstWrong = v.FirstWrong[:min(Listed, len(v.FirstWrong))]
}

// ReferenceError says that the CPU reference gave a wrong answer, so that no
// verdict which leans on it can be trusted.
type ReferenceError results.WrongRay

func (e *ReferenceError) Error() string {
	return fmt.Sprintf("the CPU reference is wrong on ray %d (%s): this is a fault in rtbench, please report it", e.Ray, e.Reason)
}

// Audit judges a seeded sample of the reference's own answers, one from each of
// AuditRays equal stretches of the set.
func Audit(o *oracle.Oracle, set *scenes.RaySet, reference []scenes.Hit) error {
	n, random := len(set.Rays), geom.NewRand(1, 0)
	sample := make([]int, min(n, AuditRays))
	for i := range sample {
		lo, hi := i*n/len(sample), (i+1)*n/len(sample)
		sample[i] = lo + random.Intn(hi-lo)
	}
	if v, _ := Judge(o, set.Pick(sample), scenes.Gather(reference, sample), nil); v.Wrong > 0 {
		return &ReferenceError{Ray: sample[v.FirstWrong[0].Ray], Reason: v.FirstWrong[0].Reason}
	}
	return nil
}
