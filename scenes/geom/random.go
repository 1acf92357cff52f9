package geom

import "math"

// SinCos returns the sine and cosine of x, to about 1e-15 for angles of a few turns.
func SinCos(x float64) (sin, cos float64) {
	quarters := math.Floor(Mul(x, 2/math.Pi) + 0.5)
	x -= Mul(quarters, math.Pi/2)
	xx := x * x
	sin, cos = 1, 1
	for n := 16; n > 0; n -= 2 { // Taylor series, innermost term first
		sin = 1 - sin*xx/float64(n*(n+1))
		cos = 1 - cos*xx/float64(n*(n-1))
	}
	sin = Mul(sin, x)
	for range int64(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// Rand is a SplitMix64 generator (Steele, Lea and Flood 2014). It is written
// out here because published scores depend on its exact sequence.
type Rand struct{ state uint64 }

// NewRand returns one of a seed's independent streams. Giving each item its
// own stream makes the result independent of how items are spread over threads.
func NewRand(seed, stream uint64) Rand { return Rand{mix(mix(seed) + stream)} }

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.state += 0x9e3779b97f4a7c15
	return mix(r.state)
}

// Intn returns a number in [0, n).
func (r *Rand) Intn(n int) int { return int(r.Uint64() % uint64(n)) }

// Float returns a number in [0, 1).
func (r *Rand) Float() float64 { return Mul(float64(r.Uint64()>>11), 0x1p-53) }

// Range returns a number between lo and hi.
func (r *Rand) Range(lo, hi float64) float64 { return lo + Mul(hi-lo, r.Float()) }

// Disc returns a uniform point of the unit disc in the XY plane.
func (r *Rand) Disc() Vec {
	for {
		if p := (Vec{X: r.Range(-1, 1), Y: r.Range(-1, 1)}); p.Dot(p) < 1 {
			return p
		}
	}
}

// Sphere returns a uniform unit vector (Marsaglia 1972).
func (r *Rand) Sphere() Vec {
	p := r.Disc()
	s := p.Dot(p)
	p = p.Scale(2 * math.Sqrt(1-s))
	p.Z = 1 - (s + s)
	return p
}

// Cosine returns a cosine-weighted unit vector about the unit normal n.
func (r *Rand) Cosine(n Vec) Vec {
	p := r.Disc()
	s, t := n.Basis()
	return n.Scale(math.Sqrt(1-p.Dot(p))).Along(s, p.X).Along(t, p.Y)
}
