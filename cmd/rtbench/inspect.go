package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/backends"
	"example.com/rtbench/results"
	"example.com/rtbench/results/table"
	"example.com/rtbench/scenes/load"
)

func devicesCommand() *cobra.Command {
	c := &cobra.Command{Use: "devices", Short: "List the Vulkan devices and the back ends that each can run", Args: arguments(0)}
	json := jsonFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		launcher, err := (&tracing{timeout: defaultTimeout}).launcher()
		if err := cmp.Or(err, json.check()); err != nil {
			return err
		}
		found, absent := launcher.Devices(c.Context())
		if errors.As(absent, &backends.Failure{}) {
			return absent
		}
		return report(*json, results.NewDevices(found), func(w io.Writer, _ results.Devices) error {
			if absent != nil {
				_, err := fmt.Fprintf(w, "Only the CPU back ends can run: %s; %s\n", table.Plain(absent.Error()), backends.Advice)
				return err
			}
			return table.Devices(w, found, backends.Default(found).Index)
		})
	}
	return c
}

func infoCommand() *cobra.Command {
	c := &cobra.Command{Use: "info SCENE", Short: "Count a scene's instances, BLASes and triangles", Args: arguments(1)}
	c.Long = c.Short + ".\n\n" + sceneHelp()
	json := jsonFlag(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		if err := json.check(args...); err != nil {
			return err
		}
		scene, err := load.Scene(args[0])
		if err != nil {
			return err
		}
		return report(*json, harness.Describe(scene), table.Info)
	}
	return c
}
