// Package geom is float64 geometry that gives the same bits on every CPU.
//
// Scenes and rays are compared by hash, so their arithmetic may not depend on
// the machine. Go fuses x*y+z on arm64 and with GOAMD64=v3 unless the product
// passes through a conversion, and package math has different code for each
// architecture. Here every product is converted, and the only function taken
// from math is the correctly rounded Sqrt.
package geom

import "math"

// Vec is a point or a direction.
type Vec struct{ X, Y, Z float64 }

// V returns the vector (x, y, z).
func V(x, y, z float64) Vec { return Vec{x, y, z} }

// Widen converts a stored vector.
func Widen(p [3]float32) Vec { return Vec{float64(p[0]), float64(p[1]), float64(p[2])} }

// Narrow rounds a vector for storage.
func (a Vec) Narrow() [3]float32 { return [3]float32{float32(a.X), float32(a.Y), float32(a.Z)} }

// Array returns the coordinates, for indexing by axis.
func (a Vec) Array() [3]float64 { return [3]float64{a.X, a.Y, a.Z} }

// Mul returns a product that the compiler cannot fuse with a later sum.
func Mul(a, b float64) float64 { return float64(a * b) }

// Add returns a+b.
func (a Vec) Add(b Vec) Vec { return Vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a-b.
func (a Vec) Sub(b Vec) Vec { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Scale returns a*s.
func (a Vec) Scale(s float64) Vec { return Vec{float64(a.X * s), float64(a.Y * s), float64(a.Z * s)} }

// Along returns a+d*s.
func (a Vec) Along(d Vec, s float64) Vec {
	return Vec{a.X + float64(d.X*s), a.Y + float64(d.Y*s), a.Z + float64(d.Z*s)}
}

// Lerp returns the point a fraction s of the way from a to b.
func (a Vec) Lerp(b Vec, s float64) Vec { return a.Along(b.Sub(a), s) }

// Dot returns the scalar product.
func (a Vec) Dot(b Vec) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) + float64(a.Z*b.Z) }

// Cross returns the vector product.
func (a Vec) Cross(b Vec) Vec {
	return Vec{
		float64(a.Y*b.Z) - float64(a.Z*b.Y),
		float64(a.Z*b.X) - float64(a.X*b.Z),
		float64(a.X*b.Y) - float64(a.Y*b.X),
	}
}

// Len returns the Euclidean length.
func (a Vec) Len() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a scaled to length 1.
func (a Vec) Unit() Vec { return a.Scale(1 / a.Len()) }

// Abs returns the magnitude of each coordinate.
func (a Vec) Abs() Vec { return Vec{math.Abs(a.X), math.Abs(a.Y), math.Abs(a.Z)} }

// MaxAbs returns the largest magnitude among the coordinates, or NaN if one is.
func (a Vec) MaxAbs() float64 {
	// Without their signs, floats order as integers do, and that needs no branch.
	return math.Float64frombits(max(math.Float64bits(a.X)<<1, math.Float64bits(a.Y)<<1, math.Float64bits(a.Z)<<1) >> 1)
}

// Finite reports whether every coordinate fits a float32.
func (a Vec) Finite() bool { return a.MaxAbs() <= math.MaxFloat32 }

// Basis completes the unit vector a to a right-handed orthonormal frame
// (Duff et al., "Building an Orthonormal Basis, Revisited", 2017).
func (a Vec) Basis() (Vec, Vec) {
	s := math.Copysign(1, a.Z)
	k := -1 / (s + a.Z)
	xy := Mul(a.X*a.Y, k)
	return Vec{1 + Mul(s*a.X*a.X, k), Mul(s, xy), Mul(-s, a.X)}, Vec{xy, s + Mul(a.Y*a.Y, k), -a.Y}
}

// Triangle is three corners, counter-clockwise when seen from the front.
type Triangle struct{ A, B, C Vec }

// Normal points out of the front and is twice the area long.
func (t *Triangle) Normal() Vec { return t.B.Sub(t.A).Cross(t.C.Sub(t.A)) }

// Solid reports whether the corners are finite and not on one line.
func (t *Triangle) Solid() bool { return Spans(t.B.Sub(t.A), t.C.Sub(t.A)) }

// Spans reports whether two edges between float32 points are finite and not parallel.
func Spans(a, b Vec) bool {
	x, y, z := Mul(a.Y, b.Z)-Mul(a.Z, b.Y), Mul(a.Z, b.X)-Mul(a.X, b.Z), Mul(a.X, b.Y)-Mul(a.Y, b.X)
	area := math.Abs(x) + math.Abs(y) + math.Abs(z)
	return area > 0 && area <= math.MaxFloat64
}

// At returns the point that weights the second corner by u and the third by v.
func (t *Triangle) At(u, v float64) Vec { return t.A.Along(t.B.Sub(t.A), u).Along(t.C.Sub(t.A), v) }

// MaxAbs returns the largest magnitude among the corners' coordinates.
func (t *Triangle) MaxAbs() float64 { return Vec{t.A.MaxAbs(), t.B.MaxAbs(), t.C.MaxAbs()}.MaxAbs() }

// Box is an axis-aligned box.
type Box struct{ Lo, Hi Vec }

// NoBox returns the empty box.
func NoBox() Box {
	inf := math.Inf(1)
	return Box{Vec{inf, inf, inf}, Vec{-inf, -inf, -inf}}
}

// Empty reports whether the box holds no point.
func (b Box) Empty() bool { return b.Lo.X > b.Hi.X }

// Size returns the box's edge lengths.
func (b Box) Size() Vec { return b.Hi.Sub(b.Lo) }

// Centre returns the box's middle.
func (b Box) Centre() Vec { return b.Lo.Lerp(b.Hi, 0.5) }

// MaxAbs returns the largest magnitude among the box's coordinates.
func (b Box) MaxAbs() float64 { return max(b.Lo.MaxAbs(), b.Hi.MaxAbs()) }

// Padded returns the box grown by d on every side.
func (b Box) Padded(d float64) Box { return Box{b.Lo.Sub(Vec{d, d, d}), b.Hi.Add(Vec{d, d, d})} }

// Add grows the box to hold p.
func (b *Box) Add(p Vec) {
	widen(&b.Lo.X, &b.Hi.X, p.X)
	widen(&b.Lo.Y, &b.Hi.Y, p.Y)
	widen(&b.Lo.Z, &b.Hi.Z, p.Z)
}

// Merge grows the box to hold c.
func (b *Box) Merge(c Box) {
	if !c.Empty() {
		b.Add(c.Lo)
		b.Add(c.Hi)
	}
}

func widen(lo, hi *float64, x float64) {
	if x < *lo {
		*lo = x
	}
	if x > *hi {
		*hi = x
	}
}
