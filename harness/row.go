package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"example.com/rtbench/gpu/device"
	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/results"
	"example.com/rtbench/results/machine"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// course is a ray set with its right answers.
type course struct {
	name    string
	set     *scenes.RaySet
	hash    string
	want    []scenes.Hit
	indices []int // of its rays in the full set, if it is a sample
}

func newCourse(s *Stage, name string, only []int) (*course, error) {
	set, err := s.Rays(name)
	if err != nil {
		return nil, err
	}
	if isWorkload(name) {
		name = strings.ToLower(name)
	}
	if err := checkOnly(only, len(set.Rays)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if only != nil {
		set = set.Pick(only)
	}
	want, err := s.Expect(set)
	return &course{name, set, set.Hash(), want, only}, err
}

// sample returns at most limit rays, in runs spread evenly through the set. A
// run is as long as a tile, so the sample is as coherent as the whole.
func (c *course) sample(limit int) *course {
	n := len(c.set.Rays)
	if limit == 0 || n <= limit || c.indices != nil {
		return c
	}
	length := min(64, limit)
	runs, all := limit/length, n/length
	var indices []int
	for run := range runs {
		// Stepping by the golden ratio within each stretch avoids lining up with the picture's columns.
		lo, hi := run*all/runs, (run+1)*all/runs
		first := (lo + int(uint64(uint32(run)*0x9e3779b9)*uint64(hi-lo)>>32)) * length
		for i := range length {
			indices = append(indices, first+i)
		}
	}
	set := c.set.Pick(indices)
	return &course{c.name, set, set.Hash(), scenes.Gather(c.want, indices), indices}
}

// row is a measurement in progress. Its status is empty until it ends.
type row struct {
	results.Measurement
	target *backends.Target
	stage  *Stage
	course *course
	timer  timer
	judged xxh3.Uint128 // the hash of the last hits that were judged
}

func (s *runner) newRow(scene *results.Scene, t *backends.Target, full, c *course) *row {
	r := &row{target: t, stage: s.stage, course: c, Measurement: results.Measurement{
		Scene: scene.Name, SceneHash: scene.Hash, Rays: machine.Anonymous(c.name), RaysHash: c.hash,
		RayCount: len(c.set.Rays), FullRayCount: len(full.set.Rays), HitRate: HitRate(full.want),
		Backend: t.Name, Device: s.result.Machine.CPU.Model, Warnings: []string{}, Samples: []results.Sample{},
	}}
	if r.RayCount == 0 {
		r.Status, r.Verdict = results.Empty, &results.Verdict{Tolerance: scenes.Tolerance}
	}
	if t.Device == nil {
		return r
	}
	r.Device, r.DeviceIndex = t.Device.Name, &t.Device.Index
	if t.Device.Software() {
		r.Warnings = append(r.Warnings, "software device: this is a CPU's speed, not a GPU's")
	}
	if c != full {
		r.Warnings = append(r.Warnings, "fewer rays: an even sample of the workload (--software-rays 0 traces all)")
	}
	if slices.Contains(t.Device.Layers, device.ValidationLayer) {
		r.Warnings = append(r.Warnings, "the validation layer is on, so the times are not fit to publish")
	}
	return r
}

func (r *row) fail(err error) {
	r.Status, r.Error = results.Failed, machine.Anonymous(r.target.Blame(err).Error())
	if errors.Is(err, backend.ErrTooBig) {
		r.Status = results.TooBig
	}
}

// prepare uploads the rays and measures the floor.
func (r *row) prepare(c *contender) (err error) {
	defined, start := r.course.set.Defined(), time.Now()
	if r.Setup, err = c.Upload(defined); err != nil {
		return err
	}
	r.Build, r.Load, r.Upload = c.build, c.load, time.Since(start)-r.Setup.Compile
	r.timer = timer{backend: c, rays: r.RayCount}
	floor := timer{backend: c, rays: r.RayCount, floor: true}
	s, err := floor.sample()
	if err == nil {
		r.Floor = results.Mrays(r.RayCount*s.Passes, s.Time)
	}
	return err
}

// round takes one sample, and judges the hits that its timed pass wrote.
func (r *row) round(c *contender, options backend.BuildOptions) error {
	var rebuilt backend.BuildStats
	if r.Build.Varies && r.target.Device != nil && !r.target.Device.Software() {
		var err error
		if rebuilt, err = c.Build(options); err != nil {
			return err
		}
	}
	s, err := r.timer.sample()
	if err != nil {
		return err
	}
	s.Build = rebuilt.Time
	r.Samples = append(r.Samples, s)

	start := time.Now()
	got, err := c.Hits()
	if r.ReadBack = time.Since(start); err != nil {
		return err
	}
	if hash := xxh3.Hash128(scenes.Bytes(got)); hash != r.judged {
		r.judged = hash
		r.judge(got)
	}
	return nil
}

func (r *row) judge(got []scenes.Hit) {
	v, _ := verify.Judge(r.stage.Oracle, r.course.set, got, r.course.want)
	v.Renumber(r.course.indices)
	if r.Verdict == nil || v.Wrong > r.Verdict.Wrong {
		r.Verdict = &v
	}
}
