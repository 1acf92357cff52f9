package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/rtbench/scenes/geom"
)

const shared = "../../../shared/scenes"

// The manifest has the answers of independent readers for real files.
func TestManifest(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(shared, "MANIFEST.tsv"))
	if err != nil {
		t.Skip("no shared scenes:", err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:] {
		row := strings.Split(line, "\t")
		if readers[filepath.Ext(row[0])] == nil {
			continue
		}
		t.Run(row[0], func(t *testing.T) {
			scene, err := Scene(filepath.Join(shared, row[0]))
			if compressed := strings.Contains(row[4], "KHR_draco"); err != nil && (row[5] == "0" || compressed && strings.Contains(err.Error(), "KHR_draco")) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			tlas, _ := scene.Main()
			if got := strconv.Itoa(tlas.Stats().InstancedTriangles); got != row[5] {
				t.Errorf("%s triangles, want %s", got, row[5])
			}
			var want geom.Box
			if _, err := fmt.Sscan(row[6]+" "+row[7], &want.Lo.X, &want.Lo.Y, &want.Lo.Z, &want.Hi.X, &want.Hi.Y, &want.Hi.Z); err != nil {
				return // the manifest has no bounds
			}
			if got := tlas.Bounds(); !(max(got.Lo.Sub(want.Lo).MaxAbs(), got.Hi.Sub(want.Hi).MaxAbs()) <= 1e-5*want.MaxAbs()) {
				t.Errorf("bounds %v, want %v", got, want)
			}
		})
	}
}
