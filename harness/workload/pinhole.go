package workload

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// tile is the side of the squares in which pixels are ordered.
const tile = 8

// Pixels calls visit, from several threads, with each pixel's place in the
// primary set: tiles run row by row from the top left, as do a tile's pixels.
func Pixels(width, height int, visit func(index, x, y int)) {
	parallel.Each((height+tile-1)/tile, 1, func(band int) {
		top := band * tile
		index := top * width
		for left := 0; left < width; left += tile {
			for y := top; y < min(top+tile, height); y++ {
				for x := left; x < min(left+tile, width); x++ {
					visit(index, x, y)
					index++
				}
			}
		}
	})
}

// pinhole returns a ray of unit direction through the centre of each pixel.
func pinhole(c scenes.Camera, width, height int) *scenes.RaySet {
	sin, cos := geom.SinCos(geom.Mul(c.FovY, 0.5))
	forward := c.Forward.Unit()
	right := forward.Cross(c.Up).Unit()
	up, step := right.Cross(forward), sin/cos/float64(height)
	rays, origin := make([]scenes.Ray, width*height), c.Position.Narrow()
	Pixels(width, height, func(i, x, y int) {
		d := forward.Along(right, step*float64(2*x+1-width)).Along(up, step*float64(height-1-2*y))
		rays[i] = scenes.Ray{Origin: origin, Direction: d.Unit().Narrow(), TMax: float32(math.Inf(1))}
	})
	return scenes.NewRaySet(rays)
}
