// Package backends finds what can trace on this machine, and starts it.
package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/tracer"
	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/harness/child"
	"example.com/rtbench/scenes/backend"
)

// Names are the back ends, in the order of a table's rows.
var Names = []string{"cpu", "embree", "embree-robust", "compute", "rayquery", "pipeline"}

// Vulkan are the back ends that run on a Vulkan device.
var Vulkan = Names[3:]

// Target is a back end on its device.
type Target struct {
	Name    string
	Device  *backend.Device // nil for the CPU
	Threads int
	// Kernels are the ones that it may use. If there are several, a trial decides.
	Kernels []string
}

func (t *Target) String() string {
	if t.Device == nil {
		return t.Name
	}
	return t.Name + " on " + t.Device.Name
}

// Software reports whether the target is on a software Vulkan device.
func (t *Target) Software() bool { return t.Device != nil && t.Device.Software() }

// Failure is an error of a device or its driver, not of the input.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// Blame names the target in an error from it, and marks it as a Failure unless
// it is the input's or the user's doing.
func (t *Target) Blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if err = fmt.Errorf("%v: %w", t, err); errors.Is(err, backend.ErrTooBig) {
		return err
	}
	return Failure{err}
}

// Launcher starts back ends.
type Launcher struct {
	// Program is the rtbench executable, whose command ServeCommand calls Serve.
	// The optional rtbench-embree and lavapipe are looked for beside it.
	Program string
	Timeout time.Duration // for any one call to a child
	Log     io.Writer     // gets what children print
}

// ServeCommand is the argument that makes rtbench a child.
const ServeCommand = "serve-backend"

// Serve is the child's side of the Vulkan back ends.
func Serve() error {
	server := child.Server{
		Open: func(t child.Target) (backend.Backend, error) {
			return tracer.Open(tracer.Options{Device: t.Device, Need: device.Need(t.Backend), Kernel: t.Kernel})
		},
		Devices: func() (found []backend.Device, err error) {
			all, err := device.List()
			for _, p := range all {
				found = append(found, p.Device)
			}
			return found, err
		},
	}
	return server.Serve()
}

func (l *Launcher) beside(name string) string { return filepath.Join(filepath.Dir(l.Program), name) }

func (l *Launcher) embree() child.Command {
	c := child.Command{Path: l.beside("rtbench-embree"), Timeout: l.Timeout, Log: l.Log}
	if runtime.GOOS == "windows" {
		c.Path += ".exe"
	}
	return c
}

// vulkan returns the command of a Vulkan child. If build.sh has put lavapipe
// beside the program, the child gets its loader, and its driver besides the
// machine's own, unless the user has chosen either.
func (l *Launcher) vulkan() child.Command {
	c := child.Command{Path: l.Program, Args: []string{ServeCommand}, Timeout: l.Timeout, Log: l.Log}
	root := l.beside("lavapipe")
	if _, err := os.Stat(root); err != nil {
		return c
	}
	if os.Getenv(vk.LoaderVariable) == "" {
		c.Env = append(c.Env, vk.LoaderVariable+"="+filepath.Join(root, "lib", "libvulkan.so.1"))
	}
	if cmp.Or(os.Getenv("VK_DRIVER_FILES"), os.Getenv("VK_ICD_FILENAMES"), os.Getenv("VK_ADD_DRIVER_FILES")) == "" {
		c.Env = append(c.Env, "VK_ADD_DRIVER_FILES="+filepath.Join(root, "share", "vulkan", "icd.d"))
	}
	return c
}

// Devices lists the Vulkan devices. If there are none, the error says why.
func (l *Launcher) Devices(ctx context.Context) ([]backend.Device, error) {
	devices, err := l.vulkan().Devices(ctx)
	switch {
	case errors.Is(err, child.ErrDied):
		return nil, Failure{fmt.Errorf("listing the Vulkan devices: %w", err)}
	case err == nil && len(devices) == 0:
		return nil, errors.New("no Vulkan device")
	}
	return devices, err
}

// Open starts a target with one of its kernels.
func (l *Launcher) Open(ctx context.Context, t *Target, kernel string) (backend.Backend, error) {
	if t.Name == "cpu" {
		return cpuref.NewBackend(cpuref.Options{Threads: t.Threads, Kernel: kernel}), nil
	}
	command, target := l.embree(), child.Target{Backend: t.Name, Kernel: kernel, Threads: t.Threads}
	if slices.Contains(Vulkan, t.Name) {
		command, target.Device = l.vulkan(), t.Device.Index
	}
	client, err := command.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	return client, nil
}
