package main

import (
	"cmp"
	"context"
	"fmt"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/rtbench/harness"
	"example.com/rtbench/harness/render"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/load"
)

func renderCommand() *cobra.Command {
	var settings workload.Settings
	var t tracing
	c := &cobra.Command{
		Use: "render SCENE -o picture.png", Short: "Draw what the primary rays see", Args: arguments(1),
		Long:    "Draw what the primary rays see. The mode wrong judges a back end's primary hits,\nor those in a file, and shows wrong ones in red and excused ones in yellow.",
		Example: "  rtbench render city -o city.png --mode instance\n  rtbench render city -o wrong.png --mode wrong --backend pipeline",
	}
	out := outputFlag(c, "PNG")
	mode := c.Flags().String("mode", "shaded", "the colours: "+strings.Join(render.Modes, ", "))
	workloadFlags(c, &settings)
	hits := c.Flags().String("hits", "", "for the mode wrong, a .npy `FILE` of hits for the primary rays")
	t.flags(c, []string{"cpu"}, "for the mode wrong, the back end")
	c.MarkFlagsMutuallyExclusive("hits", "backend")
	c.RunE = func(c *cobra.Command, args []string) error {
		if *mode = strings.ToLower(*mode); !slices.Contains(render.Modes, *mode) {
			return fmt.Errorf("no mode is called %q: choose from %s", *mode, strings.Join(render.Modes, ", "))
		}
		if *mode != "wrong" && (*hits != "" || c.Flags().Changed("backend") || t.Device != "") {
			return fmt.Errorf("--backend, --device and --hits go with --mode wrong; the mode %s draws the reference's hits", *mode)
		}
		return withStage(args[0], settings, func(s *harness.Stage) (err error) {
			picture := render.Picture{TLAS: s.TLAS, Tracer: s.Reference, Source: s.Source, Mode: *mode}
			if *mode == "wrong" {
				picture.Classes, err = judgePrimary(c.Context(), s, &t, *hits)
			}
			if err := cmp.Or(err, out.check(*hits)); err != nil {
				return err
			}
			encoder := png.Encoder{CompressionLevel: png.BestSpeed}
			return out.write(func(w io.Writer) error { return encoder.Encode(w, render.Draw(picture)) })
		})
	}
	return c
}

// judgePrimary classes the primary hits in a file, or else those of a back end.
func judgePrimary(ctx context.Context, s *harness.Stage, t *tracing, path string) (_ []verify.Class, err error) {
	var hits []scenes.Hit
	if path != "" {
		hits, err = load.Hits(path)
	} else {
		hits, err = t.trace(ctx, s.TLAS, s.Source.Primary())
	}
	if err != nil {
		return nil, err
	}
	v, classes, err := s.Verify(s.Source.Primary(), hits, nil)
	if err == nil {
		fmt.Fprintf(os.Stderr, "%d wrong, %d excused\n", v.Wrong, v.Edge+v.IntervalEnd)
	}
	return classes, err
}
