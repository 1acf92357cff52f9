package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"example.com/rtbench/results"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
)

// measure runs the built program, and reports the peak memory of its largest process.
func measure(b *testing.B, args ...string) (stdout []byte) {
	bin := os.Getenv("RTBENCH_TEST_BIN")
	if bin == "" {
		b.Skip("run ./build.sh bench")
	}
	// A child starts with its parent's peak, so that is reset.
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	var peak int64
	for b.Loop() {
		c := exec.Command(filepath.Join(bin, "rtbench"), args...)
		var stderr strings.Builder
		var err error
		c.Stderr = &stderr
		if stdout, err = c.Output(); err != nil {
			b.Fatal(err, stderr.String())
		}
		peak = max(peak, c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	}
	b.ReportMetric(float64(peak), "peak-RSS-B")
	return stdout
}

// bigMesh writes one bumpy ball of 10 million triangles.
func bigMesh(b *testing.B) string {
	return write(b, "mesh.obj", func(w io.Writer) (err error) {
		g := hard.Cube(913, func(p geom.Vec) geom.Vec { return p.Unit().Scale(1 + math.Sin(40*p.X)*math.Sin(37*p.Y+11*p.Z)/30) })
		for i := 0; i < len(g.Vertices) && err == nil; i++ {
			_, err = fmt.Fprintf(w, "v %.7f %.7f %.7f\n", g.Vertices[i][0], g.Vertices[i][1], g.Vertices[i][2])
		}
		for i := 0; i < len(g.Triangles) && err == nil; i++ {
			_, err = fmt.Fprintf(w, "f %d %d %d\n", g.Triangles[i][0]+1, g.Triangles[i][1]+1, g.Triangles[i][2]+1)
		}
		return err
	})
}

func BenchmarkCommand(b *testing.B) {
	b.Run("version", func(b *testing.B) { measure(b, "--version") })
	b.Run("devices", func(b *testing.B) { measure(b, "devices") })
	b.Run("run/scene=city/backend=all", func(b *testing.B) { measure(b, "run", "--backend", "cpu,compute,rayquery,pipeline") })
	b.Run("info/scene=mesh.obj", func(b *testing.B) { measure(b, "info", bigMesh(b)) })
	for _, c := range [][2]string{{"city", "1920x1080"}, {"city-2", "1920x1080"}, {"city-large", "6000x3375"}} {
		scene, size, folder := c[0], c[1], b.TempDir()
		rays, hits := filepath.Join(folder, "rays.npy"), filepath.Join(folder, "hits.npy")
		for _, args := range [][]string{
			{"info", scene},
			{"rays", scene, "--kind", "diffuse", "--size", size, "-o", rays},
			{"trace", scene, rays, "-o", hits},
			{"verify", scene, rays, hits},
			{"render", scene, "-o", filepath.Join(folder, "picture.png")},
			{"run", scene, "--size", size, "--backend", "cpu", "--rounds", "1"},
		} {
			b.Run(args[0]+"/scene="+scene, func(b *testing.B) { measure(b, args...) })
		}
	}
}

// versus runs a benchmark, and reports how many times as fast as the best of
// the other back ends the first one is.
func versus(b *testing.B, backends string, args ...string) {
	var run results.Run
	must(b, json.Unmarshal(measure(b, append([]string{"run", "--json", "-", "--backend", backends}, args...)...), &run))
	n, logs := strings.Count(backends, ",")+1, 0.0
	for i := 0; i < len(run.Measurements); i += n {
		ours, peer := &run.Measurements[i], &run.Measurements[i+1]
		if other := &run.Measurements[i+n-1]; other.Speed.Median > peer.Speed.Median {
			peer = other
		}
		logs += math.Log(ours.Speed.Median / peer.Speed.Median)
		b.ReportMetric(ours.Speed.Median, ours.Rays+"-Mrays/s")
		b.ReportMetric(ours.Speed.Median/peer.Speed.Median, ours.Rays+"-x")
		b.ReportMetric(peer.Build.Time.Seconds()/ours.Build.Time.Seconds(), "build-speed-x")
		b.ReportMetric(float64(ours.Build.Bytes)/float64(peer.Build.Bytes), "memory-x")
	}
	b.ReportMetric(math.Exp(logs*float64(n)/float64(len(run.Measurements))), "geomean-x")
}

// The kernels' settings are chosen on the tuned scenes alone. The others show
// whether they carry over.
var benchmarkScenes = []struct{ set, name, seed string }{
	{"tuned", "city-2", "0"}, {"tuned", "pandora/pandora.obj", "0"}, {"tuned", "zdm2/zdm2.glb", "0"},
	{"tuned", "truck-town/town_model.gltf", "0"}, {"tuned", "dutch-ship/dutch_ship_medium_1k.gltf", "0"},
	{"held-out", "city-1", "71"}, {"held-out", "city-3", "72"}, {"held-out", "cyanide/cyanide.obj", "73"},
	{"held-out", "jungle/scene.gltf", "74"}, {"held-out", "godot-room/room.glb", "75"}, {"held-out", "pigman/scene.gltf", "76"},
	{"held-out", "dream-apartment/dream-apartment.glb", "77"}, {"held-out", "japanese-temple/scene.gltf", "78"}, {"held-out", "stanford-bunny/bunny.ply", "79"},
}

func eachScene(b *testing.B, run func(b *testing.B, args ...string)) {
	for _, s := range benchmarkScenes {
		short, _, isFile := strings.Cut(s.name, "/")
		b.Run("set="+s.set+"/scene="+short, func(b *testing.B) {
			if isFile {
				s.name = "../../../shared/scenes/real/" + s.name
				if _, err := os.Stat(s.name); err != nil {
					b.Skip("no shared scenes")
				}
			}
			run(b, s.name, "--seed", s.seed, "--rounds", "6")
		})
	}
}

func BenchmarkVersusEmbree(b *testing.B) {
	for name, flags := range map[string][]string{"threads=all": nil, "threads=1": {"--threads", "1"}, "kernel=avx2": {"--cpu-kernel", "avx2"}} {
		b.Run(name, func(b *testing.B) {
			eachScene(b, func(b *testing.B, args ...string) { versus(b, "cpu,embree", append(args, flags...)...) })
		})
	}
	medium := []string{"--build", "fast-build", "--rays", "primary", "--rounds", "1"}
	b.Run("build/scene=city-2", func(b *testing.B) { versus(b, "cpu,embree", append(medium, "city-2")...) })
	b.Run("build/scene=mesh.obj", func(b *testing.B) { versus(b, "cpu,embree", append(medium, bigMesh(b))...) })
}

func BenchmarkVersusDriver(b *testing.B) {
	eachScene(b, func(b *testing.B, args ...string) { versus(b, "compute,rayquery,pipeline", args...) })
}
