package harness_test

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/load"
	"example.com/rtbench/scenes/npy"
)

// step times one stage. It reports millions of items a second, and by how much
// the stage raises the process's peak memory.
func step(b *testing.B, name string, items int, work func(b *testing.B)) {
	peak := func() (bytes float64) {
		status, err := os.ReadFile("/proc/self/status")
		must(b, err)
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(line, &bytes)
		must(b, err)
		return bytes * 1024
	}
	b.Run(name, func(b *testing.B) {
		debug.FreeOSMemory()
		must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
		before := peak()
		for b.Loop() {
			work(b)
		}
		b.ReportMetric(peak()-before, "added-RSS-B")
		b.ReportMetric(float64(items*b.N)/b.Elapsed().Seconds()/1e6, "M/s")
	})
}

func BenchmarkLibrary(b *testing.B) {
	for _, c := range []struct {
		scene         string
		width, height int
	}{{"city", 1920, 1080}, {"city-2", 1920, 1080}, {"city-large", 6000, 3375}} {
		b.Run("scene="+c.scene, func(b *testing.B) { stages(b, c.scene, c.width, c.height) })
	}
}

func stages(b *testing.B, name string, width, height int) {
	scene, err := load.Scene(name)
	must(b, err)
	stage := newStage(b, scene, width, height)
	triangles := stage.TLAS.Stats().UniqueTriangles
	step(b, "generate", triangles, func(b *testing.B) {
		_, err := load.Scene(name)
		must(b, err)
	})
	for threads := 1; threads <= runtime.GOMAXPROCS(0); threads *= 2 {
		var tracer *cpuref.Tracer
		build := func(b *testing.B) {
			if tracer != nil {
				must(b, tracer.Close())
			}
			tracer, err = cpuref.New(stage.TLAS, cpuref.Options{Threads: threads})
			must(b, err)
		}
		if step(b, fmt.Sprint("build/threads=", threads), triangles, build); tracer == nil {
			continue
		}
		set, err := stage.Rays("diffuse")
		must(b, err)
		step(b, fmt.Sprint("trace/rays=diffuse/threads=", threads), len(set.Rays), func(*testing.B) { tracer.Trace(set) })
		must(b, tracer.Close())
	}

	for _, kind := range workload.Kinds {
		set, err := stage.Rays(kind)
		must(b, err)
		hits := stage.Reference.Trace(set)
		step(b, "rays/rays="+kind, len(hits), func(b *testing.B) {
			_, err := stage.Source.With(stage.Source.Settings).Rays(kind)
			must(b, err)
		})
		step(b, "audit/rays="+kind, verify.AuditRays, func(b *testing.B) { must(b, verify.Audit(stage.Oracle, set, hits)) })
		step(b, "verify/rays="+kind, len(hits), func(*testing.B) { verify.Judge(stage.Oracle, set, hits, hits) })
	}

	set := stage.Source.Primary()
	var file bytes.Buffer
	must(b, npy.WriteRays(&file, set))
	step(b, "read-npy", len(set.Rays), func(b *testing.B) {
		_, err := npy.ReadRays(bytes.NewReader(file.Bytes()), int64(file.Len()))
		must(b, err)
	})
	device(b, stage.TLAS, triangles, set)
}

// device times what surrounds a Vulkan kernel, the pipe to its process included.
func device(b *testing.B, tlas *scenes.TLAS, triangles int, set *scenes.RaySet) {
	for _, t := range targets(b, "compute") {
		d, err := t.launcher.Open(b.Context(), t.Target, t.Kernels[0])
		must(b, err)
		for _, s := range []struct {
			name  string
			items int
			work  func() error
		}{
			{"load", triangles, func() error { return d.Load(tlas) }},
			{"build", triangles, func() (err error) { _, err = d.Build(backend.BuildOptions{}); return }},
			{"upload", len(set.Rays), func() (err error) { _, err = d.Upload(set); return }},
			{"read-back", len(set.Rays), func() (err error) { _, err = d.Hits(); return }},
		} {
			ran := false
			if step(b, "device-"+s.name+"/kernel="+t.Kernels[0], s.items, func(b *testing.B) { must(b, s.work()); ran = true }); !ran {
				break // the later steps need this one
			}
		}
		must(b, d.Close())
	}
}
