package table

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/rtbench/results"
	"example.com/rtbench/scenes/backend"
)

// Run writes a table for each scene of a run, with what is needed to read it.
func Run(w io.Writer, r *results.Run) (err error) {
	var p page
	m := &r.Machine
	p.line("rtbench ", m.Tool, ", workloads v", count(r.Settings.WorkloadVersion), fmt.Sprintf(" at %dx%d, ", r.Settings.Width, r.Settings.Height),
		count(r.Settings.Rounds), " rounds, ", m.OS, "/", m.Arch)
	p.line("CPU: ", m.CPU.Model)
	for _, d := range r.Devices {
		p.line("Device ", count(d.Index), ": ", d.Name, " (", d.Type, "), ", d.Driver, conditions(r, &d))
	}
	for _, scene := range r.Scenes {
		rows := slices.DeleteFunc(slices.Clone(r.Measurements), func(m results.Measurement) bool { return m.Scene != scene.Name })
		if len(rows) > 0 {
			p.line()
			p.scene(&scene)
			err = cmp.Or(err, p.measurements(rows, len(r.Devices) > 1))
		}
	}
	var skipped notes
	for _, s := range r.Skipped {
		skipped.add(s.Reason, s.Backend)
	}
	for i, reason := range skipped.texts {
		p.line("Not run: ", strings.Join(skipped.subjects[i], ", "), ": ", reason)
	}
	if r.Interrupted {
		p.line("Interrupted: only the finished rows are shown.")
	}
	return p.send(w, err)
}

// conditions describes the state that a GPU was seen in.
func conditions(r *results.Run, d *backend.Device) string {
	if d.Software() {
		return ""
	}
	var clocks, temperatures, limits []float64
	for _, m := range r.Measurements {
		for i := 0; i < len(m.Samples) && m.DeviceIndex != nil && *m.DeviceIndex == d.Index; i++ {
			c := m.Samples[i].Conditions
			clocks, temperatures, limits = append(clocks, c.ClockMHz), append(temperatures, c.TemperatureC), append(limits, c.PowerLimitW)
		}
	}
	span := func(values []float64, unit string) string {
		if len(values) == 0 || slices.Max(values) == 0 {
			return "unknown"
		}
		return strings.Join(slices.Compact([]string{fmt.Sprintf("%.0f", slices.Min(values)), fmt.Sprintf("%.0f", slices.Max(values))}), "-") + unit
	}
	return "; clock " + span(clocks, " MHz") + ", temperature " + span(temperatures, " C") + ", power limit " + span(limits, " W")
}

func (p *page) scene(s *results.Scene) {
	p.line(title(s), ": ", count(s.InstanceCount), " instances of ", count(s.BLASCount), " BLASes, ",
		count(s.UniqueTriangles), " unique and ", count(s.InstancedTriangles), " instanced triangles")
	if s.InactiveInstances+s.InactiveTriangles+s.SkippedAABBs > 0 {
		p.line("Never hit: ", count(s.InactiveInstances), " singular instances, ", count(s.InactiveTriangles),
			" degenerate or non-finite triangles, ", count(s.SkippedAABBs), " AABBs")
	}
}

func title(s *results.Scene) string {
	if s.Synthetic {
		return s.Name + " (synthetic)"
	}
	return s.Name
}

// notes are texts, each with the things that it is said of.
type notes struct {
	texts    []string
	subjects [][]string
}

// add returns the note's number.
func (n *notes) add(text, subject string) int {
	i := slices.Index(n.texts, text)
	if i < 0 {
		i, n.texts, n.subjects = len(n.texts), append(n.texts, text), append(n.subjects, nil)
	}
	if !slices.Contains(n.subjects[i], subject) {
		n.subjects[i] = append(n.subjects[i], subject)
	}
	return i + 1
}

func (p *page) measurements(all []results.Measurement, manyDevices bool) error {
	var rows [][]string
	var footnotes, methods notes
	for i := range all {
		m := &all[i]
		row := []string{"", "", m.Backend, count(m.RayCount), "", "", "", "", "", "", strings.ReplaceAll(string(m.Status), "_", " "), ""}
		if i == 0 || m.Rays != all[i-1].Rays {
			row[0], row[1] = m.Rays, percent(m.HitRate)
		}
		if manyDevices && m.DeviceIndex != nil {
			row[2] += " @" + count(*m.DeviceIndex)
		}
		if speed := cmp.Or(m.Speed, m.Unverified); speed != nil {
			copy(row[4:], []string{figure(speed.Median), figure(speed.Low) + "-" + figure(speed.High), "", figure(m.Floor), duration(m.Build.Time), megabytes(m.Build.Bytes), brief(m.Verdict)})
			methods.add(method(m), row[2])
		}
		if m.Unverified != nil {
			row[4], row[5] = "("+row[4]+")", "unverified"
		}
		if m.RatioToCPU != nil {
			row[6] = figure(m.RatioToCPU.Median)
		}
		var marks []string
		for _, text := range slices.Concat(m.Warnings, []string{m.Error}, faults(m.Verdict)) {
			if text != "" {
				marks = append(marks, count(footnotes.add(text, "")))
			}
		}
		row[11] = strings.Join(marks, ",")
		rows = append(rows, row)
	}
	err := p.table("lrlrrrrrrrll", []string{"Workload", "Hit", "Back end", "Rays", "Mrays/s", "95% interval", "x cpu", "Floor", "Build", "Memory", "Verdict", "Notes"}, rows)
	for i, text := range methods.texts {
		p.line(strings.Join(methods.subjects[i], ", "), ": ", text)
	}
	for i, text := range footnotes.texts {
		p.line("[", count(i+1), "] ", text)
	}
	sets := slices.DeleteFunc(slices.Clone(all), func(m results.Measurement) bool { return m.WorkingSet == 0 })
	if len(sets) > 0 {
		bySize := func(a, b results.Measurement) int { return cmp.Compare(a.WorkingSet, b.WorkingSet) }
		p.line("Working set (structures, rays and hits): ", megabytes(slices.MinFunc(sets, bySize).WorkingSet), " to ", megabytes(slices.MaxFunc(sets, bySize).WorkingSet),
			". Floor is the Mrays/s of a pass with no traversal.")
	}
	return err
}

func method(m *results.Measurement) string {
	text := m.Build.Method + "; kernel " + m.Setup.Kernel
	if m.Setup.Threads > 0 {
		text += "; threads " + count(m.Setup.Threads)
	}
	return text
}

func brief(v *results.Verdict) string {
	if v.Wrong > 0 {
		return count(v.Wrong) + " WRONG"
	}
	if v.Invalid > 0 {
		return "0 wrong, " + count(v.Invalid) + " invalid"
	}
	return "0 wrong"
}

// faults describes a verdict's first wrong ray.
func faults(v *results.Verdict) []string {
	if v == nil || len(v.FirstWrong) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("ray %d: %s; replay with: %s", v.FirstWrong[0].Ray, v.FirstWrong[0].Reason, v.Replay)}
}
