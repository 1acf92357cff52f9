package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes/load"
)

func sceneHelp() string {
	return "A SCENE is a file (" + strings.Join(load.Extensions(), ", ") + ") or a built-in, synthetic scene:\n" + strings.Join(load.Builtin(), ", ") + "."
}

// size is the flag for a picture's width and height.
type size struct{ *workload.Settings }

func (size) Type() string     { return "WxH" }
func (s size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

func (s size) Set(text string) error {
	width, height, _ := strings.Cut(strings.ToLower(text), "x")
	var widthErr, heightErr error
	s.Width, widthErr = strconv.Atoi(width)
	if s.Height, heightErr = strconv.Atoi(height); widthErr != nil || heightErr != nil {
		return errors.New("give a width and a height, such as 1920x1080")
	}
	return s.Validate()
}

var defaultWorkload = workload.Settings{Width: 1920, Height: 1080}

func workloadFlags(c *cobra.Command, s *workload.Settings) {
	*s = defaultWorkload
	c.Flags().Var(size{s}, "size", "the picture's size, which sets the number of rays")
	c.Flags().Uint64Var(&s.Seed, "seed", 0, "seed of the random rays")
}

func jsonFlag(c *cobra.Command) *output {
	return (*output)(c.Flags().String("json", "", "write the result as JSON to `FILE`; - is standard output"))
}

func outputFlag(c *cobra.Command, what string) *output {
	o := (*output)(c.Flags().StringP("output", "o", "", "the "+what+" `FILE` to write; - is standard output (required)"))
	c.PreRunE = func(_ *cobra.Command, args []string) error {
		if *o == "" {
			return errors.New("say where to write with -o FILE")
		}
		return o.check(args...)
	}
	return o
}

// tracing is the flags that pick back ends and set them up.
type tracing struct {
	backends.Choice
	harness.Build
	timeout time.Duration
}

const defaultTimeout = 5 * time.Minute

func (t *tracing) flags(c *cobra.Command, fallback []string, usage string) {
	f := c.Flags()
	f.SortFlags = false
	f.StringSliceVar(&t.Backends, "backend", fallback, usage+": "+strings.Join(backends.Names, ", "))
	f.StringVar(&t.Device, "device", "", "Vulkan device: an index, part of a name, a UUID, or all (default: the best)")
	f.IntVar(&t.Threads, "threads", 0, "threads of cpu and embree (default: all)")
	f.StringVar(&t.CPUKernel, "cpu-kernel", "", "pin cpu, and hold embree, to avx512, avx2 or go (default: the fastest)")
	f.StringVar(&t.ComputeKernel, "compute-kernel", "", "pin compute to wide8 or wide4")
	f.StringVar(&t.Preference, "build", "", "fast-trace or fast-build (default: fast-trace, but fast-build on software devices)")
	f.BoolVar(&t.NoCompact, "no-compact", false, "do not compact the driver's BLASes")
	f.DurationVar(&t.timeout, "timeout", defaultTimeout, "how long one call to a device may take before it counts as hung")
}

func (t *tracing) launcher() (*backends.Launcher, error) {
	for i, name := range t.Backends {
		t.Backends[i] = strings.ToLower(strings.TrimSpace(name))
	}
	if t.timeout <= 0 {
		return nil, errors.New("the timeout must be positive")
	}
	if err := t.Validate(); err != nil {
		return nil, err
	}
	program, err := os.Executable()
	return &backends.Launcher{Program: program, Timeout: t.timeout, Log: os.Stderr}, err
}

// withStage loads a scene for work.
func withStage(name string, settings workload.Settings, work func(*harness.Stage) error) error {
	scene, err := load.Scene(name)
	if err != nil {
		return err
	}
	stage, err := harness.NewStage(scene, settings)
	if err != nil {
		return err
	}
	return errors.Join(work(stage), stage.Close())
}
