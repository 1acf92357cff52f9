package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/rtbench/cpuref/kernels"
	"example.com/rtbench/gpu/tracer"
	"example.com/rtbench/results"
	"example.com/rtbench/scenes/backend"
)

// Choice is what a user asks for. The zero value is all that can run here, on
// the best device.
type Choice struct {
	Backends []string
	Device   string // an index, part of a name, a UUID, or "all"
	Threads  int    // for the CPU back ends
	// CPUKernel and ComputeKernel pin a kernel. The former holds Embree to the
	// same instruction set.
	CPUKernel, ComputeKernel string
}

// Advice is how to get a Vulkan device that traces rays.
const Advice = "install your GPU's Vulkan driver, or add the software one with `./build.sh lavapipe`"

func (c *Choice) validate() error {
	for _, name := range c.Backends {
		if !slices.Contains(Names, name) {
			return fmt.Errorf("no back end is called %q: choose from %s", name, strings.Join(Names, ", "))
		}
	}
	if c.ComputeKernel != "" && !slices.Contains(tracer.Kernels(), c.ComputeKernel) {
		return fmt.Errorf("no compute kernel is called %q: choose from %s", c.ComputeKernel, strings.Join(tracer.Kernels(), ", "))
	}
	if c.Threads < 0 || c.Threads > 4096 {
		return fmt.Errorf("%d threads: give from 1 to 4096", c.Threads)
	}
	_, err := kernels.Find(c.CPUKernel)
	return err
}

// Choose returns the targets of a choice, and why the others cannot run. What
// is asked for by name and cannot run is an error; nothing takes its place.
func (l *Launcher) Choose(ctx context.Context, c Choice) (targets []*Target, skipped []results.Skip, err error) {
	if err := c.validate(); err != nil {
		return nil, nil, err
	}
	named := len(c.Backends) > 0
	wanted := func(name string) bool { return slices.Contains(c.Backends, name) || !named && name != "embree-robust" }
	consider := func(t *Target, obstacle error) {
		switch {
		case !wanted(t.Name):
		case obstacle == nil:
			targets = append(targets, t)
		case named:
			err = cmp.Or(err, fmt.Errorf("%s cannot run: %w", t.Name, obstacle))
		default:
			skipped = append(skipped, results.Skip{Backend: t.Name, Reason: obstacle.Error(), Failed: errors.As(obstacle, &Failure{})})
		}
	}

	for _, name := range Names[:len(Names)-len(Vulkan)] {
		var obstacle error
		if _, err := os.Stat(l.embree().Path); err != nil && name != "cpu" {
			obstacle = errors.New("the optional rtbench-embree is not beside rtbench; `./build.sh embree` adds it")
		}
		consider(&Target{Name: name, Threads: c.Threads, Kernels: []string{strings.ToLower(c.CPUKernel)}}, obstacle)
	}
	if c.Device == "" && !slices.ContainsFunc(Vulkan, wanted) {
		return targets, skipped, err
	}

	devices, obstacle := l.Devices(ctx)
	if obstacle == nil {
		devices, obstacle = pick(devices, c.Device)
	} else if !errors.As(obstacle, &Failure{}) {
		obstacle = fmt.Errorf("%w; %s", obstacle, Advice)
	}
	if obstacle != nil && c.Device != "" {
		return nil, nil, fmt.Errorf("device %q: %w", c.Device, obstacle)
	}
	for i := 0; i < len(Vulkan) && obstacle != nil; i++ {
		consider(&Target{Name: Vulkan[i]}, obstacle)
	}
	for i := range devices {
		for _, name := range Vulkan {
			t := &Target{Name: name, Device: &devices[i], Kernels: []string{c.ComputeKernel}}
			if name == "compute" && c.ComputeKernel == "" {
				t.Kernels = tracer.Kernels()
			}
			if obstacle = nil; t.Device.Lacks[name] != "" {
				obstacle = fmt.Errorf("%s lacks %s", t.Device.Name, t.Device.Lacks[name])
			}
			consider(t, obstacle)
		}
	}
	return targets, skipped, err
}

// Default returns the device that is used when none is named. In order of weight,
// it can run something, its driver traces rays, it is hardware, and it is discrete.
func Default(devices []backend.Device) backend.Device {
	rank := func(d backend.Device) (r int) {
		for _, worse := range []bool{len(d.Backends) == 0, len(d.Backends) < 2, d.Software(), d.Type != "discrete"} {
			if r *= 2; worse {
				r++
			}
		}
		return r
	}
	return slices.MinFunc(devices, func(a, b backend.Device) int { return rank(a) - rank(b) })
}

func pick(devices []backend.Device, name string) ([]backend.Device, error) {
	switch name = strings.ToLower(name); name {
	case "":
		return []backend.Device{Default(devices)}, nil
	case "all":
		return devices, nil
	}
	index, err := strconv.Atoi(name)
	isIndex := err == nil && index < 100 // a larger number is a model, such as 4090
	found := slices.DeleteFunc(slices.Clone(devices), func(d backend.Device) bool {
		if isIndex {
			return d.Index != index
		}
		bare := strings.NewReplacer("gpu-", "", "-", "")
		return bare.Replace(d.UUID) != bare.Replace(name) && !strings.Contains(strings.ToLower(d.Name), name)
	})
	if len(found) != 1 {
		return nil, fmt.Errorf("it matches %d of the %d devices that `rtbench devices` lists; give one's index", len(found), len(devices))
	}
	return found, nil
}
