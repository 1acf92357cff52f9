// Rtbench times ray tracing of two-level scenes on Vulkan devices and on the
// CPU, and checks every hit.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/results"
	"example.com/rtbench/results/machine"
	"example.com/rtbench/results/table"
	"example.com/rtbench/scenes/wholefile"
)

// Exit statuses.
const (
	checkFailed  = 1
	badInput     = 2
	deviceFailed = 3
	interrupted  = 130
)

// exitError is an error with its own exit status.
type exitError struct {
	error
	status int
}

func main() {
	root := &cobra.Command{
		Use:   "rtbench",
		Short: "Time ray tracing on Vulkan and on the CPU, and check every hit",
		Long: "rtbench times ray tracing of two-level scenes on Vulkan devices and on a CPU\nreference, and checks every hit. Start with `rtbench run`.\n\n" + sceneHelp() +
			"\n\nExit status: 0 fine, 1 a check failed, 2 bad usage or input, 3 a device failed.",
		Version: machine.ToolVersion(), SilenceUsage: true, SilenceErrors: true, DisableSuggestions: true,
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(runCommand(), devicesCommand(), infoCommand(), raysCommand(), traceCommand(), verifyCommand(), renderCommand(),
		&cobra.Command{Use: backends.ServeCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return backends.Serve() }})
	if err := root.Execute(); err != nil {
		e := classify(err)
		fmt.Fprintln(os.Stderr, "rtbench:", table.Plain(e.Error()))
		os.Exit(e.status)
	}
}

func classify(err error) (e exitError) {
	switch {
	case errors.As(err, &e):
		return e
	case errors.Is(err, context.Canceled):
		return exitError{errors.New("interrupted"), interrupted}
	case errors.As(err, &backends.Failure{}):
		return exitError{err, deviceFailed}
	case errors.As(err, new(*verify.ReferenceError)):
		return exitError{err, checkFailed}
	}
	return exitError{err, badInput}
}

// arguments accepts exactly n, and otherwise shows how the command is used.
func arguments(n int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: rtbench %s", c.Use)
		}
		return nil
	}
}

// output is a file to write; "-" is standard output.
type output string

// check fails before long work is done if the file cannot be written, or is one of the inputs.
func (o output) check(inputs ...string) error {
	if o == "" || o == "-" {
		return nil
	}
	if target, err := os.Stat(string(o)); err == nil {
		for _, name := range inputs {
			if input, err := os.Stat(name); err == nil && os.SameFile(input, target) {
				return fmt.Errorf("%s is both an input and the output", o)
			}
		}
	}
	return wholefile.Check(string(o))
}

func (o output) write(fill func(io.Writer) error) error {
	if o == "-" {
		return fill(os.Stdout)
	}
	return wholefile.Write(string(o), fill)
}

// report writes a value as JSON if a file is named, and shows it unless that is standard output.
func report[T *results.Run | *results.Info | results.Check | results.Devices](o output, value T, show func(io.Writer, T) error) (err error) {
	if o != "" {
		err = o.write(func(w io.Writer) error {
			e := json.NewEncoder(w)
			e.SetIndent("", "  ")
			return e.Encode(value)
		})
	}
	if o != "-" {
		err = errors.Join(err, show(os.Stdout, value))
	}
	return err
}
