package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/results"
	"example.com/rtbench/results/machine"
	"example.com/rtbench/results/table"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/load"
	"example.com/rtbench/scenes/npy"
)

func summarize(hits []scenes.Hit) {
	fmt.Fprintf(os.Stderr, "%d rays, %.1f%% hit\n", len(hits), 100*harness.HitRate(hits))
}

func raysCommand() *cobra.Command {
	var settings workload.Settings
	c := &cobra.Command{
		Use: "rays SCENE --kind KIND -o rays.npy", Short: "Write one of a scene's workloads as a NumPy array", Args: arguments(1),
		Example: "  rtbench rays city --kind diffuse -o rays.npy",
	}
	kind := c.Flags().String("kind", "primary", "the workload: "+strings.Join(workload.Kinds, ", "))
	out := outputFlag(c, ".npy")
	workloadFlags(c, &settings)
	c.RunE = func(_ *cobra.Command, args []string) error {
		return withStage(args[0], settings, func(s *harness.Stage) error {
			set, err := s.Source.Rays(strings.ToLower(*kind))
			if err != nil {
				return err
			}
			summarize(s.Reference.Trace(set))
			return out.write(func(w io.Writer) error { return npy.WriteRays(w, set) })
		})
	}
	return c
}

// trace returns the hits of the one target that the flags pick.
func (t *tracing) trace(ctx context.Context, tlas *scenes.TLAS, set *scenes.RaySet) ([]scenes.Hit, error) {
	launcher, err := t.launcher()
	if err != nil {
		return nil, err
	}
	targets, _, err := launcher.Choose(ctx, t.Choice)
	if err != nil {
		return nil, err
	}
	if len(targets) != 1 {
		return nil, errors.New("name one back end and one device")
	}
	return harness.Trace(ctx, launcher, targets[0], tlas, t.Build, set)
}

func traceCommand() *cobra.Command {
	var t tracing
	c := &cobra.Command{
		Use: "trace SCENE rays.npy --backend B -o hits.npy", Short: "Trace a file of rays on one back end and write the hits", Args: arguments(2),
		Example: "  rtbench trace city rays.npy --backend rayquery -o hits.npy",
	}
	t.flags(c, []string{"cpu"}, "the back end")
	out := outputFlag(c, ".npy")
	c.RunE = func(c *cobra.Command, args []string) error {
		set, err := load.Rays(args[1])
		if err != nil {
			return err
		}
		scene, err := load.Scene(args[0])
		if err != nil {
			return err
		}
		tlas, _ := scene.Main()
		hits, err := t.trace(c.Context(), tlas, set)
		if err != nil {
			return err
		}
		if summarize(hits); set.Invalid() > 0 {
			fmt.Fprintf(os.Stderr, "%d invalid rays were counted as misses\n", set.Invalid())
		}
		return out.write(func(w io.Writer) error { return npy.WriteHits(w, hits) })
	}
	return c
}

func verifyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "verify SCENE rays.npy hits.npy", Short: "Judge any tracer's hits, and exit 1 if one is wrong", Args: arguments(3),
		Example: "  rtbench verify city rays.npy hits.npy",
	}
	only := c.Flags().IntSlice("only", nil, "judge just these rays, by number")
	json := jsonFlag(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		set, raysErr := load.Rays(args[1])
		hits, hitsErr := load.Hits(args[2])
		if err := cmp.Or(raysErr, hitsErr, json.check(args...)); err != nil {
			return err
		}
		return withStage(args[0], defaultWorkload, func(s *harness.Stage) error {
			v, _, err := s.Verify(set, hits, *only)
			if err != nil {
				return err
			}
			if v.Wrong > 0 {
				v.Replay = harness.CommandLine("rtbench", "verify", machine.Anonymous(args[0]), machine.Anonymous(args[1]), machine.Anonymous(args[2]), "--only", harness.RayList(&v))
				err = exitError{fmt.Errorf("%d of %d hits are wrong", v.Wrong, v.Rays()), checkFailed}
			}
			check := results.Check{SchemaVersion: results.SchemaVersion, Verdict: v}
			return cmp.Or(report(*json, check, func(w io.Writer, c results.Check) error { return table.Verdict(w, &c.Verdict) }), err)
		})
	}
	return c
}
