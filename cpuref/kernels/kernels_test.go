package kernels

import (
	"math"
	"math/big"
	"os"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
	"example.com/rtbench/scenes/parallel"
)

func TestFMARoundsOnce(t *testing.T) {
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(300) }
	r, twice := geom.NewRand(1, 0), 0
	for range 20000 {
		// The product is half a unit of c, give or take far less than float64 can hold beside c.
		k := float32(1+r.Intn(3)) * 0x1p-23
		a, b, c := (1+k)*float32(r.Intn(2)*2-1), (1-k)*0x1p-24, float32(r.Range(1, 2))
		if r.Intn(2) == 0 {
			a, b = float32(r.Range(-2, 2)), float32(r.Range(-2, 2))
		}
		product := exact(a)
		want, _ := product.Add(product.Mul(product, exact(b)), exact(c)).Float32()
		if got := fma(a, b, c); got != want {
			t.Fatalf("fma(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			twice++
		}
	}
	if twice == 0 {
		t.Error("no case told rounding once from rounding twice")
	}
}

// A box test that mishandles zero components lets an axis-parallel ray into
// every box of a slab. Tilted a little, the same ray shows what it should visit.
func TestAxisParallelRaysVisitFewNodes(t *testing.T) {
	tlas, set := hard.AxisParallel(new(geom.NewRand(1, 0)))
	pool := parallel.NewPool(1)
	defer pool.Close()
	tree, err := wide.Build(tlas, 8, pool)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	var visits [2]int
	for i, tilt := range []float32{0, 1e-3} {
		s := single{Scene: NewScene(tree, tlas)}
		for _, ray := range set.Rays {
			for k := range ray.Direction {
				ray.Direction[k] += tilt
			}
			s.trace(&ray, scenes.Visible, false)
		}
		visits[i] = s.visits
	}
	if visits[0] > 2*visits[1] || visits[1] < len(set.Rays) {
		t.Errorf("%d visits along the axes, and %d off them", visits[0], visits[1])
	}
}

func TestLayoutsThatTheAssemblyAssumes(t *testing.T) {
	var w state.Wave
	var p state.Packet
	var s state.Slot
	for name, offset := range map[string]uintptr{
		"slot": unsafe.Sizeof(s), "space": unsafe.Sizeof(p.Spaces[0]), "spaces": unsafe.Offsetof(p.Spaces), "corners": unsafe.Offsetof(p.Corners),
		"candidates": unsafe.Offsetof(w.Candidates), "instance": unsafe.Sizeof(wide.Instance{}), "pairs of planes": unsafe.Offsetof(state.List{}.Planes) / 2,
	} {
		if offset%64 != 0 {
			t.Errorf("%s: %d is not a whole number of cache lines", name, offset)
		}
	}
}

// avo hands out registers 16 to 31 when it runs short, and the assembler then
// quietly encodes AVX-512.
func TestAVX2CodeNeedsNoAVX512(t *testing.T) {
	only512 := regexp.MustCompile(`\b(Z\d+|K[0-7]|[XY](1[6-9]|[23]\d))\b`)
	for _, path := range []string{"kernels_amd64.s", "../bvh/loops_amd64.s"} {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, function := range strings.Split(string(source), "\nTEXT ")[1:] {
			if name, _, _ := strings.Cut(function, "("); only512.MatchString(function) != strings.HasSuffix(name, "16") {
				t.Errorf("%s: AVX-512 registers: %q", name, only512.FindString(function))
			}
		}
	}
}
