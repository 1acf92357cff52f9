package harness_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
	"example.com/rtbench/scenes/load"
)

func newStage(t testing.TB, scene *scenes.Scene, width, height int) *harness.Stage {
	stage, err := harness.NewStage(scene, workload.Settings{Width: width, Height: height})
	must(t, err)
	t.Cleanup(func() { must(t, stage.Close()) })
	return stage
}

// If this fails, scores have changed their meaning: raise workload.Version and
// record the new hashes beside the old.
func TestKernelsGiveTheSameWorkloads(t *testing.T) {
	scene, err := load.Scene("city")
	must(t, err)
	tlas, _ := scene.Main()
	got := "scene " + tlas.Hash() + "\n"
	for _, scene := range []*scenes.Scene{scene, scenes.Still("no camera", &scenes.TLAS{BLASes: tlas.BLASes, Instances: tlas.Instances[:200]}, nil)} {
		stage := newStage(t, scene, 203, 117)
		for _, kind := range workload.Kinds {
			set, err := stage.Rays(kind)
			must(t, err)
			got += fmt.Sprintln(scene.Name, kind, set.Hash())
		}
	}
	if got != workloadHashes[workload.Version] {
		t.Errorf("the hashes are now:\n%s", got)
	}
}

// Go fuses multiplications with additions for these targets, which would change
// the bits of generated scenes and rays.
func TestGeneratorsFuseNothing(t *testing.T) {
	for _, target := range []string{"GOARCH=arm64", "GOARCH=amd64"} {
		build := exec.Command("go", "build", "-gcflags=-S", "../scenes", "../scenes/geom", "../scenes/city", "../scenes/gltf", "../scenes/meshopt", "../scenes/polygon", "./workload")
		build.Env = append(build.Environ(), target, "GOAMD64=v3", "CGO_ENABLED=0")
		listing, err := build.CombinedOutput()
		if must(t, err); !strings.Contains(string(listing), "geom.SinCos STEXT") {
			t.Fatal("the compiler listed no code")
		}
		for _, line := range regexp.MustCompile(`\(\S+\)\s+V?FN?M(ADD|SUB)\w*`).FindAll(listing, 30) {
			t.Errorf("%s: %s", target, line)
		}
	}
}

func TestArm64UnderEmulation(t *testing.T) {
	qemu, err := exec.LookPath("qemu-aarch64")
	if runtime.GOARCH == "arm64" || err != nil && os.Getenv("RTBENCH_TEST_BIN") == "" {
		t.Skip("not needed, or no qemu-aarch64")
	}
	program := filepath.Join(t.TempDir(), "arm64.test")
	build := exec.Command("go", "test", "-c", "-o", program)
	build.Env = append(build.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	for _, c := range []*exec.Cmd{build, exec.Command(qemu, "-L", "/usr/aarch64-linux-gnu", program, "-test.short", "-test.v", "-test.run", "TestKernels")} {
		if out, err := c.CombinedOutput(); err != nil || c != build && !strings.Contains(string(out), "PASS: TestKernelsGiveTheSameWorkloads") {
			t.Fatalf("%v: %v\n%s", c, err, out)
		}
	}
}

func TestWorkloadsAreWhatTheyClaim(t *testing.T) {
	// A camera looks down at a floor that fills its view, under a ceiling.
	floor := geom.Translation(geom.V(-50, 0, 50)).Mul(geom.Rotation(geom.V(1, 0, 0), -math.Pi/2)).Mul(geom.Scaling(geom.V(100, 100, 1)))
	tlas := hard.Of([]scenes.Geometry{hard.Grid(1)}, floor, geom.Translation(geom.V(0, 3, 0)).Mul(floor))
	stage := newStage(t, scenes.Still("", tlas, &scenes.Camera{Position: geom.V(0, 2, 0), Forward: geom.V(0, -1, 0), Up: geom.V(0, 0, -1), FovY: math.Pi / 2}), 20, 10)
	primary := stage.Source.Primary().Rays
	for i, pixel := range map[int][2]float64{0: {0, 0}, 9: {1, 1}, 64: {8, 0}, 133: {17, 1}, 160: {0, 8}, 199: {19, 9}} {
		if want := geom.V((pixel[0]-9.5)/5, -1, (pixel[1]-4.5)/5).Unit(); geom.Widen(primary[i].Direction).Sub(want).Len() > 1e-6 {
			t.Errorf("primary ray %d is %v, want %v", i, primary[i].Direction, want)
		}
	}
	for _, kind := range workload.Kinds[1:5] {
		set, err := stage.Rays(kind)
		if must(t, err); len(set.Rays) != len(primary) || set.Occlusion != (kind == "shadow" || kind == "ao") {
			t.Fatalf("%s: %d rays, occlusion %v", kind, len(set.Rays), set.Occlusion)
		}
		for i, ray := range set.Rays {
			in, d := geom.Widen(primary[i].Direction), geom.Widen(ray.Direction)
			origin := geom.V(0, 2+128*50*0x1p-23, 0).Along(in, -2/in.Y)
			if geom.Widen(ray.Origin).Sub(origin).Len() > 1e-5 || d.Y <= 0 ||
				kind == "shadow" && ray.Direction != workload.Sun.Narrow() || kind == "reflection" && d.Sub(geom.V(in.X, -in.Y, in.Z)).Len() > 1e-5 ||
				kind == "ao" != (math.Abs(float64(ray.TMax)-geom.V(100, 3, 100).Len()/100) < 1e-5) {
				t.Fatalf("%s ray %d is %v", kind, i, ray)
			}
		}
	}
}

func TestChosenViews(t *testing.T) {
	const shared = "../../shared/scenes/real/"
	if _, err := os.Stat(shared); err != nil {
		t.Skip("no shared scenes")
	}
	for path, level := range map[string]bool{
		"pandora/pandora.obj": true, "zdm2/zdm2.glb": true, "cyanide/cyanide.obj": true, "truck-town/town_model.gltf": true, "godot-room/room.glb": true,
		"dutch-ship/dutch_ship_medium_1k.gltf": false, "kaykit-city/car_taxi.gltf": false, "kaykit-city/building_A.gltf": false, "kaykit-city/bench.gltf": false,
	} {
		scene, err := load.Scene(shared + path)
		must(t, err)
		stage := newStage(t, scene, 96, 54)
		bounds := stage.TLAS.Bounds()
		grown := bounds
		grown.Add(geom.Widen(stage.Source.Primary().Rays[0].Origin))
		if rate := harness.HitRate(stage.Source.PrimaryHits()); grown == bounds != level || rate < 0.08 || level && rate < 0.4 {
			t.Errorf("%s: inside = %v, hit rate %v", path, grown == bounds, rate)
		}
	}
}

var workloadHashes = map[int]string{1: `scene xxh3:08a16852d36ae0dd56d3a165264611b8
city primary xxh3:5af3403dd6706616b41dd5359d127f2a
city shadow xxh3:dbd0c887ce1cbe43d5fa9137d48ef864
city ao xxh3:c44066a2a2ea8641e28936c1a68a13a1
city reflection xxh3:24d9195dcd0da8ed16cdd9145a75548c
city diffuse xxh3:dbaa90dc78bd03d34d07930889421b5f
city scatter xxh3:de3a49dac90502ade4359eded23d3241
no camera primary xxh3:407c9c0d77e2d7b7168fd70a3b57c847
no camera shadow xxh3:74d5cbecb02dcea479cabe5ffc9a76cb
no camera ao xxh3:f6294d68a0daea14ba6aec384f296daf
no camera reflection xxh3:2a2a7e680faabe94403632cb10f4313e
no camera diffuse xxh3:0999fb7991d5bdccc6cd2ff8e6d02859
no camera scatter xxh3:1e99f76b1ffdf248822e767ee7a711cc
`}
