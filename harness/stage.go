// Package harness plans, times and verifies experiments. It is written once,
// above the back ends: each is only asked to build, trace and hand back hits.
package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/results"
	"example.com/rtbench/results/machine"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/load"
)

// Stage is a scene made ready for experiments: it has a reference tracer, an
// oracle and a source of workloads.
type Stage struct {
	Scene     *scenes.Scene
	TLAS      *scenes.TLAS
	Reference *cpuref.Tracer
	Oracle    *oracle.Oracle
	Source    *workload.Source
}

// NewStage prepares a valid scene.
func NewStage(scene *scenes.Scene, settings workload.Settings) (*Stage, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	tlas, camera := scene.Main()
	reference, err := cpuref.New(tlas, cpuref.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", scene.Name, err)
	}
	return &Stage{scene, tlas, reference, oracle.New(tlas), workload.NewSource(tlas, camera, reference, settings)}, nil
}

// Close frees the reference.
func (s *Stage) Close() error { return s.Reference.Close() }

// isWorkload tells the name of a workload from that of a ray file.
func isWorkload(name string) bool { return slices.Contains(workload.Kinds, strings.ToLower(name)) }

// checkRays reports, without reading them, whether a name can stand for rays.
func checkRays(name string) error {
	if isWorkload(name) {
		return nil
	}
	err := load.CheckFile(name)
	if err != nil && filepath.Ext(name) == "" {
		return fmt.Errorf("%s is neither a workload (%s) nor a file", name, strings.Join(workload.Kinds, ", "))
	}
	return err
}

// Rays returns a workload, or the rays in a file.
func (s *Stage) Rays(name string) (*scenes.RaySet, error) {
	if isWorkload(name) {
		return s.Source.Rays(strings.ToLower(name))
	}
	return load.Rays(name)
}

// Expect returns the reference's hits for a set, once a sample of them has passed the oracle.
func (s *Stage) Expect(set *scenes.RaySet) ([]scenes.Hit, error) {
	want := s.Reference.Trace(set)
	return want, verify.Audit(s.Oracle, set, want)
}

// Verify judges one hit for each ray of a set, or if only is not nil, for those rays.
func (s *Stage) Verify(set *scenes.RaySet, got []scenes.Hit, only []int) (results.Verdict, []verify.Class, error) {
	if len(got) != len(set.Rays) {
		return results.Verdict{}, nil, fmt.Errorf("there are %d hits for %d rays", len(got), len(set.Rays))
	}
	if err := checkOnly(only, len(got)); err != nil {
		return results.Verdict{}, nil, err
	}
	if only != nil {
		set, got = set.Pick(only), scenes.Gather(got, only)
	}
	want, err := s.Expect(set)
	if err != nil {
		return results.Verdict{}, nil, err
	}
	verdict, classes := verify.Judge(s.Oracle, set, got, want)
	verdict.Renumber(only)
	return verdict, classes, nil
}

// HitRate returns the share of rays that hit something.
func HitRate(hits []scenes.Hit) float64 {
	found := 0
	for i := range hits {
		if hits[i].Found() {
			found++
		}
	}
	return float64(found) / float64(max(len(hits), 1))
}

func describe(scene *scenes.Scene) results.Scene {
	tlas, _ := scene.Main()
	return results.Scene{Name: machine.Anonymous(scene.Name), Synthetic: scene.Synthetic, Hash: tlas.Hash(), Stats: tlas.Stats()}
}

// Describe returns a scene's statistics.
func Describe(scene *scenes.Scene) *results.Info {
	info := &results.Info{SchemaVersion: results.SchemaVersion, Scene: describe(scene), FrameCount: len(scene.Frames)}
	if tlas, _ := scene.Main(); info.InstancedTriangles > 0 {
		if b := tlas.Bounds(); !b.Empty() {
			info.BoundsMin, info.BoundsMax = new(b.Lo.Array()), new(b.Hi.Array())
		}
	}
	return info
}
