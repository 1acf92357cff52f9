package geom

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
)

func TestSinCos(t *testing.T) {
	for x := -20.0; x < 20; x += 0.0137 {
		if sin, cos := SinCos(x); math.Abs(sin-math.Sin(x)) > 1e-14 || math.Abs(cos-math.Cos(x)) > 1e-14 {
			t.Fatalf("SinCos(%v) = %v, %v", x, sin, cos)
		}
	}
}

func TestAffineAgreesWithMathGL(t *testing.T) {
	r := NewRand(1, 0)
	for range 200 {
		axis, angle, scale, shift, p := r.Sphere(), r.Range(-7, 7), V(r.Range(-3, 3), r.Range(0.1, 3), 0.01), r.Sphere().Scale(9), r.Sphere()
		ours := Translation(shift).Mul(Rotation(axis, angle)).Mul(Scaling(scale))
		theirs := mgl64.Translate3D(shift.X, shift.Y, shift.Z).Mul4(mgl64.HomogRotate3D(angle, axis.Array())).Mul4(mgl64.Scale3D(scale.X, scale.Y, scale.Z))
		for m, n := range map[Affine]mgl64.Mat4{ours: theirs, ours.Inverse(): theirs.Inv()} {
			if got, want := m.Point(p), mgl64.TransformCoordinate(p.Array(), n); want.Sub(got.Array()).Len() > 1e-9 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
		if c := ours.Condition(); c > 1+1e-9 {
			t.Fatalf("a scaling and a rotation have condition %v", c)
		}
	}
	if sheared := Scaling(V(1000, 1, 1)).Mul(Rotation(V(0, 0, 1), 0.7)); sheared.Condition() < 100 {
		t.Errorf("a strong shear has condition %v", sheared.Condition())
	}
}

func TestRandIsSplitMix64(t *testing.T) {
	if r := (Rand{}); r.Uint64() != 0xe220a8397b1dcdaf || r.Uint64() != 0x6e789e6aa1b965f4 {
		t.Error("not the published sequence for state 0")
	}
}

func TestDirections(t *testing.T) {
	const n = 50000
	r, normal := NewRand(1, 0), V(1, -2, -2).Unit()
	var sum Vec
	var cosines float64
	for range n {
		s, c := r.Sphere(), r.Cosine(normal)
		if math.Abs(s.Len()-1)+math.Abs(c.Len()-1) > 1e-12 || c.Dot(normal) <= 0 {
			t.Fatalf("bad directions %v and %v", s, c)
		}
		sum, cosines = sum.Add(s), cosines+c.Dot(normal)
	}
	if sum.Len()/n > 0.01 || math.Abs(cosines/n-2.0/3) > 0.005 {
		t.Errorf("the sphere's mean is %v, and the mean cosine %v", sum.Scale(1.0/n), cosines/n)
	}
}
