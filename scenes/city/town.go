package city

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

const (
	pitch       = 66.0 // from one block's centre to the next
	kerb        = 27.5 // from a block's centre to the road
	lot         = 16.0 // eight of these ring a courtyard
	kerbHeight  = 0.15
	storey      = 3.4
	ownPerBlock = 9 // its ground and its buildings

	// uniquePerBlock is the least number of single-use BLASes that a block
	// has: those above, and signs and cables.
	uniquePerBlock = 17
)

// site is a kind of place for kit parts. At a site, y is up and z faces the street.
type site int

const (
	wall     site = iota // under a window
	shop                 // above a ground-floor window
	roof                 // anywhere on one
	verge                // the pavement's outer edge, for trees
	post                 // between the trees
	pavement             // near the buildings
	lane                 // on the road
	sites
)

// town is the plan of a city: a square of blocks, at an angle to the world's axes.
type town struct {
	geom.Rand
	side      int
	world     geom.Affine
	blocks    []geom.Affine
	buildings []building
	sites     [sites][]geom.Affine
	taken     [sites]int
}

func newTown(spec Spec) *town {
	t := &town{Rand: geom.NewRand(spec.Seed, 0), side: int(math.Sqrt(float64(spec.SingleUse / uniquePerBlock)))}
	t.world = geom.Rotation(up, t.Range(0.15, 0.45))
	for i := range t.side * t.side {
		centre := v(float64(2*(i%t.side)+1-t.side), 0, float64(2*(i/t.side)+1-t.side)).Scale(pitch / 2)
		t.addBlock(t.world.Mul(geom.Translation(centre)))
	}
	for _, places := range t.sites {
		for i := range places {
			j := t.Intn(i + 1)
			places[i], places[j] = places[j], places[i]
		}
	}
	return t
}

func (t *town) addBlock(block geom.Affine) {
	t.blocks = append(t.blocks, block)
	for side := range 4 {
		street := block.Mul(geom.Rotation(up, quarters(side)))
		t.addBuilding(street.Mul(geom.Translation(v(0, kerbHeight, lot))), 1)
		t.addBuilding(street.Mul(geom.Translation(v(lot, kerbHeight, lot))), 2)
		line := func(s site, count int, y, z float64) {
			for i := range count {
				x := mul(fraction(2*i+1, count)-1, kerb-2)
				t.sites[s] = append(t.sites[s], street.Mul(geom.Translation(v(x, y, z))))
			}
		}
		line(verge, 5, kerbHeight, kerb-1)
		line(post, 4, kerbHeight, kerb-0.4)
		line(pavement, 18, kerbHeight, kerb-2.4)
		line(lane, 8, 0, kerb+1.3)
	}
}

// addBuilding plans a building with one or two sides on a street.
func (t *town) addBuilding(plot geom.Affine, streets int) {
	b := building{floors: 3 + t.Intn(4) + t.Intn(2)*t.Intn(7), bays: 3 + t.Intn(3), width: t.Range(lot-1.2, lot+0.2), streets: streets}
	b.frame = plot.Mul(geom.Rotation(up, t.Range(-0.03, 0.03)))
	t.buildings = append(t.buildings, b)
	for side := range streets {
		facade := b.frame.Mul(b.facade(side))
		for bay := range b.bays {
			t.sites[shop] = append(t.sites[shop], facade.Mul(geom.Translation(v(b.bay(bay), storey-0.3, 0))))
			for floor := 1; floor < b.floors; floor++ {
				t.sites[wall] = append(t.sites[wall], facade.Mul(geom.Translation(v(b.bay(bay), mul(storey, float64(floor)), 0))))
			}
		}
	}
	for range 4 {
		t.sites[roof] = append(t.sites[roof], b.frame.Mul(stand(v(t.Range(-6, 6), b.height(), t.Range(-6, 6)), t.Range(0, 6))))
	}
}

// take returns a site of a kind. They are reused only once all are taken.
func (t *town) take(s site) geom.Affine {
	t.taken[s]++
	return t.sites[s][t.taken[s]%len(t.sites[s])]
}

// unique returns the n parts that are placed once.
func (t *town) unique(n int) []part {
	var parts []part
	add := func(name string, place geom.Affine, model func(*mesh)) {
		parts = append(parts, part{name, model, []geom.Affine{place}})
	}
	for _, block := range t.blocks {
		add("ground", block, ground)
	}
	for _, b := range t.buildings {
		add("building", b.frame, b.model)
	}
	for i := len(t.blocks) * ownPerBlock; i < n; i++ {
		if i%2 == 0 {
			add("sign", t.take(wall).Mul(geom.Translation(v(1.4, 0, 0))), sign)
			continue
		}
		// Cables cross a street between two blocks, or a lone block's courtyard.
		block := t.Intn(len(t.blocks))
		side := [2][2]int{{3, 1}, {2, 0}}[i/2%2][min(1, t.side-1-[2]int{block % t.side, block / t.side}[i/2%2])]
		add("cables", t.blocks[block].Mul(geom.Rotation(up, quarters(side))).Mul(geom.Translation(v(t.Range(-16, 16), t.Range(6, 9.5), pitch/2))), cables)
	}
	return parts
}

// camera stands in the road near the town's edge and looks along it.
func (t *town) camera() *scenes.Camera {
	half := mul(float64(t.side), pitch/2)
	position := v(mul(float64(t.side/2), pitch)-half+1.2, 2.2, half-14)
	return &scenes.Camera{Position: t.world.Point(position), Forward: t.world.Direction(v(-0.12, 0.16, -1)), Up: up, FovY: math.Pi / 3}
}
