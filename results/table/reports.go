package table

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"example.com/rtbench/results"
	"example.com/rtbench/scenes/backend"
)

// Devices lists devices and the back ends that each can run.
func Devices(w io.Writer, devices []backend.Device, preferred int) error {
	var p, lacks page
	var rows [][]string
	for _, d := range devices {
		index := count(d.Index)
		if d.Index == preferred {
			index += " (default)"
		}
		for _, name := range slices.Sorted(maps.Keys(d.Lacks)) {
			lacks.line("Device ", count(d.Index), " cannot run ", name, ": it lacks ", d.Lacks[name], ".")
		}
		rows = append(rows, []string{index, d.Name, d.Type, d.Driver, d.API, megabytes(d.MemoryBytes), strings.Join(d.Backends, ", "), d.UUID})
	}
	err := p.table("lllllrll", []string{"Device", "Name", "Type", "Driver", "Vulkan", "Memory", "Back ends", "UUID"}, rows)
	p.WriteString(lacks.String())
	return p.send(w, err)
}

// Info shows a scene's statistics.
func Info(w io.Writer, i *results.Info) error {
	corner := func(c *[3]float64) string {
		if c == nil {
			return "none"
		}
		return fmt.Sprintf("%.7g %.7g %.7g", c[0], c[1], c[2])
	}
	var p page
	return p.send(w, p.table("lr", []string{"Scene", Plain(title(&i.Scene))}, [][]string{
		{"Frames", count(i.FrameCount)},
		{"Instances", count(i.InstanceCount)},
		{"BLASes", count(i.BLASCount)},
		{"BLASes used once", count(i.SingleUseBLASCount)},
		{"Most instances of one BLAS", count(i.MaxInstancesPerBLAS)},
		{"Unique triangles", count(i.UniqueTriangles)},
		{"Instanced triangles", count(i.InstancedTriangles)},
		{"Singular instances", count(i.InactiveInstances)},
		{"Degenerate or non-finite triangles", count(i.InactiveTriangles)},
		{"AABBs (skipped)", count(i.SkippedAABBs)},
		{"Bounds, least corner", corner(i.BoundsMin)},
		{"Bounds, greatest corner", corner(i.BoundsMax)},
		{"Hash", i.Hash},
	}))
}

// Verdict shows a verdict in full.
func Verdict(w io.Writer, v *results.Verdict) error {
	var p page
	p.line(count(v.Rays()), " rays, ", count(v.Wrong), " wrong")
	if err := p.table("rrrrrr", []string{"Exact", "Tie", "Edge", "Interval end", "Invalid", "Wrong"},
		[][]string{{count(v.Exact), count(v.Tie), count(v.Edge), count(v.IntervalEnd), count(v.Invalid), count(v.Wrong)}}); err != nil {
		return err
	}
	p.line("Hits by their error in units; up to ", fmt.Sprint(v.Tolerance), " is right:")
	var errors []string
	for _, n := range v.Errors {
		errors = append(errors, count(n))
	}
	err := p.table("rrrrrrr", []string{"<= 1", "<= 2", "<= 4", "<= 8", "<= 16", "<= 32", "more"}, [][]string{errors})
	if v.ManyExcused() {
		p.line("Warning: over 0.1% of the rays were excused at edges or interval ends.")
	}
	for _, ray := range v.FirstWrong {
		p.line(fmt.Sprintf("Ray %d: %s", ray.Ray, ray.Reason))
	}
	if v.Replay != "" {
		p.line("Replay with: ", v.Replay)
	}
	return p.send(w, err)
}
