package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"example.com/rtbench/results"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
)

func fault(t *testing.T, names string) []string {
	needVulkan(t)
	return []string{"RTBENCH_TEST_FAULT=" + names}
}

// ball returns the file of a small scene.
func ball(t *testing.T) string {
	return writeGLTF(t, hard.Of([]scenes.Geometry{hard.Sphere(4)}, geom.Identity()))
}

func TestAFaultCostsOneRow(t *testing.T) {
	for name, cause := range map[string]string{"crash": "crashed in trace", "hang": "hung in trace", "lost": "VK_ERROR_DEVICE_LOST"} {
		run, stderr := benchmark(t, fault(t, name), deviceFailed, ball(t), "--rays", "shadow,diffuse", "--backend", "cpu,rayquery,pipeline", "--timeout", "20s")
		if got := statuses(&run); got != "cpu ok, rayquery failed, pipeline ok, cpu ok, rayquery ok, pipeline ok" || !strings.Contains(stderr, cause) || run.Measurements[1].Speed != nil {
			t.Errorf("%s: %s; %s", name, got, stderr)
		}
	}
}

func TestADriverThatCannotStart(t *testing.T) {
	if run, stderr := benchmark(t, fault(t, "crash-at-start"), deviceFailed, ball(t), "--rays", "ao"); statuses(&run) != "cpu ok" || !strings.Contains(stderr, "crashed") {
		t.Error(statuses(&run), stderr)
	}
}

func TestADriverThatPrints(t *testing.T) {
	out, stderr, status := rtbench(t, fault(t, "chatty"), "run", ball(t), "--backend", "rayquery", "--rays", "ao", "--size", "32x32", "--rounds", "1", "--json", "-")
	if status != 0 || !json.Valid([]byte(out)) || stderr != "hello from the driver\n" {
		t.Error(status, out, stderr)
	}
}

func TestUnwrittenHitsGetNoScore(t *testing.T) {
	env := fault(t, "short-dispatch")
	run, _ := benchmark(t, env, checkFailed, ball(t), "--rays", "primary", "--backend", "compute", "--software-rays", "2048")
	m := run.Measurements[0]
	if m.Status != results.Wrong || m.Speed != nil || m.Unverified == nil || m.Verdict.Wrong != 64 || !strings.Contains(m.Verdict.FirstWrong[0].Reason, "written") {
		t.Fatalf("%+v", m)
	}
	replay, err := shellquote.Split(m.Verdict.Replay)
	must(t, err)
	if again, _ := benchmark(t, env, checkFailed, replay[2:]...); again.Measurements[0].Verdict.FirstWrong[7] != m.Verdict.FirstWrong[7] {
		t.Errorf("the replay finds %+v", again.Measurements[0].Verdict)
	}
}

// Silence from the layer means something only if it can speak.
func TestTheValidationLayerCatchesAMissingBarrier(t *testing.T) {
	if os.Getenv("RTBENCH_VALIDATE")+os.Getenv("CI") == "" {
		t.Skip("no validation layer")
	}
	if _, stderr := benchmark(t, fault(t, "no-barriers"), deviceFailed, ball(t), "--rays", "ao", "--backend", "rayquery"); !strings.Contains(stderr, "hazard") {
		t.Error(stderr)
	}
}

func TestPipelinesWithoutRayQueries(t *testing.T) {
	env := fault(t, "no-ray-query")
	if run, _ := benchmark(t, env, 0, ball(t), "--rays", "ao"); statuses(&run) != "cpu ok, compute ok, pipeline ok" || !strings.Contains(run.Skipped[1].Reason, "VK_KHR_ray_query") {
		t.Error(statuses(&run), run.Skipped)
	}
	if out, stderr, status := rtbench(t, env, "run", "--backend", "cpu,rayquery"); status != badInput || out != "" || !strings.Contains(stderr, "lacks VK_KHR_ray_query") {
		t.Error(status, out, stderr)
	}
}

func TestATimestampThatWraps(t *testing.T) {
	run, _ := benchmark(t, fault(t, "wrap"), 0, ball(t), "--rays", "primary", "--backend", "compute")
	for _, s := range run.Measurements[0].Samples {
		if s.Time != 30*time.Millisecond {
			t.Errorf("a sample of %v", s.Time)
		}
	}
}

func TestAGPUWithTightLimits(t *testing.T) {
	many := &scenes.TLAS{}
	for i := range 5000 {
		many.BLASes = append(many.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{hard.Grid(1)}})
		many.Instances = append(many.Instances, scenes.Place(i, geom.Translation(geom.V(float64(i%100), float64(i/100), 0))))
	}
	run, _ := benchmark(t, fault(t, "discrete"), 0, writeGLTF(t, many), "--rays", "primary", "--size", "400x300", "--build", "fast-build", "--rounds", "1")
	if statuses(&run) != "cpu ok, compute ok, rayquery ok, pipeline ok" {
		t.Fatal(statuses(&run))
	}
	if m := run.Measurements[3]; m.RayCount != 400*300 || m.Samples[0].Build == 0 {
		t.Errorf("hardware must trace every ray and build in every round: %+v", m)
	}

	// With a fast clock, one submission holds more rays than one dispatch can.
	benchmark(t, fault(t, "discrete,fast-clock"), 0, ball(t), "--rays", "primary", "--size", "2100x2100", "--rounds", "1", "--backend", "compute", "--compute-kernel", "wide4")

	run, stderr := benchmark(t, fault(t, "small"), badInput, "--rays", "primary", "--build", "fast-build")
	if statuses(&run) != "cpu ok, compute too_big, rayquery too_big, pipeline too_big" || !strings.Contains(stderr, "too big for the device") {
		t.Error(statuses(&run), stderr)
	}
}

func TestCtrlCKeepsFinishedRows(t *testing.T) {
	hung := filepath.Join(t.TempDir(), "hung")
	var out bytes.Buffer
	c := exec.Command("rtbench", "run", ball(t), "--size", "64x64", "--rounds", "1", "--rays", "primary,shadow", "--backend", "cpu,rayquery", "--json", "-")
	c.Env, c.Stdout = append(append(c.Environ(), fault(t, "hang")...), "RTBENCH_TEST_HUNG="+hung), &out
	must(t, c.Start())
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(hung); err == nil {
			break
		}
	}
	must(t, c.Process.Signal(os.Interrupt))
	var run results.Run
	if err := c.Wait(); c.ProcessState.ExitCode() != interrupted || json.Unmarshal(out.Bytes(), &run) != nil || !run.Interrupted || statuses(&run) != "cpu ok, rayquery ok" {
		t.Error(err, out.String())
	}
}
