package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/results"
	"example.com/rtbench/results/table"
)

func runCommand() *cobra.Command {
	var plan harness.Plan
	var t tracing
	c := &cobra.Command{
		Use:   "run [SCENE...]",
		Short: "Time each workload on each back end, and check every hit",
		Long: "Time each workload on each back end, and check every hit. Ctrl-C keeps the\nfinished rows.\n\n" + sceneHelp() +
			"\nThe default is city, which is small; scores to quote use city-2 or larger.",
		Example: "  rtbench run\n  rtbench run city-2 --backend cpu,rayquery --json result.json\n  rtbench run level.glb --rays diffuse,mine.npy --device all",
	}
	t.flags(c, nil, "back ends (default: all that can run here)")
	f := c.Flags()
	f.StringSliceVar(&plan.Rays, "rays", nil, "workloads and .npy files (default: "+strings.Join(workload.Kinds, ",")+")")
	workloadFlags(c, &plan.Workload)
	f.IntVar(&plan.Rounds, "rounds", 7, "samples of each row")
	f.IntVar(&plan.SoftwareRays, "software-rays", 32768, "rays of a workload that a software device traces; 0 is all")
	f.IntSliceVar(&plan.Only, "only", nil, "trace just these rays of each set, by number")
	json := jsonFlag(c)

	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if plan.Scenes = args; len(args) == 0 {
			plan.Scenes = []string{"city"}
		}
		if len(plan.Rays) == 0 {
			plan.Rays = workload.Kinds
		}
		plan.Launcher, err = t.launcher()
		if err := cmp.Or(err, json.check(slices.Concat(args, plan.Rays)...)); err != nil {
			return err
		}
		plan.Choice, plan.Build = t.Choice, t.Build
		ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

		bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
			progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish(), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false))
		plan.Progress = func(step, steps int, doing string) {
			bar.ChangeMax(steps)
			bar.Describe(table.Plain(doing[max(0, len(doing)-40):]))
			_ = bar.Set(step) // a bar that cannot be drawn is no reason to stop
		}
		run, err := plan.Run(ctx)
		_ = bar.Finish()
		if run == nil || len(run.Measurements) == 0 && !run.Interrupted {
			return err
		}
		return cmp.Or(report(*json, run, table.Run), err, outcome(run))
	}
	return c
}

// outcome returns the gravest fault among a run's rows.
func outcome(run *results.Run) error {
	var worst exitError
	note := func(status int, text string) {
		if status > worst.status {
			worst = exitError{errors.New(text), status}
		}
	}
	for _, m := range run.Measurements {
		switch m.Status {
		case results.Wrong:
			note(checkFailed, fmt.Sprintf("%s has %d wrong hits on %s, %s", m.Backend, m.Verdict.Wrong, m.Scene, m.Rays))
		case results.TooBig:
			note(badInput, m.Error)
		case results.Failed:
			note(deviceFailed, m.Error)
		}
	}
	for _, s := range run.Skipped {
		if s.Failed {
			note(deviceFailed, s.Reason)
		}
	}
	if worst.status == 0 {
		return nil
	}
	return worst
}
