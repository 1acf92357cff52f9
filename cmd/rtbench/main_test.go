package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/rtbench/results"
)

// The test program is also rtbench, and so its own Vulkan child.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rtbench": func() {
		injectFaults()
		main()
	}})
}

// Under `./build.sh test` and in CI a missing driver fails a test; otherwise it skips it.
func needVulkan(t testing.TB) {
	if out, _, _ := rtbench(t, nil, "devices", "--json", "-"); strings.Contains(out, `"lacks": {}`) {
		return
	}
	if os.Getenv("RTBENCH_TEST_BIN")+os.Getenv("CI") != "" {
		t.Fatal("no Vulkan device runs every back end")
	}
	t.Skip("no Vulkan device runs every back end")
}

func rtbench(t testing.TB, env []string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	c := exec.Command("rtbench", args...)
	c.Env, c.Stdout, c.Stderr = append(c.Environ(), env...), &out, &errs
	if err := c.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), errs.String(), c.ProcessState.ExitCode()
}

// benchmark runs a short `rtbench run`, and checks its exit status and that a
// failure is told in one line.
func benchmark(t *testing.T, env []string, want int, args ...string) (run results.Run, stderr string) {
	t.Helper()
	out, stderr, status := rtbench(t, env, append([]string{"run", "--size", "96x54", "--rounds", "2", "--json", "-"}, args...)...)
	if status != want || strings.Count(stderr, "\n") != min(want, 1) {
		t.Fatalf("exit status %d, want %d: %s", status, want, stderr)
	}
	must(t, json.Unmarshal([]byte(out), &run))
	return run, stderr
}

func statuses(run *results.Run) string {
	var all []string
	for _, m := range run.Measurements {
		all = append(all, m.Backend+" "+string(m.Status))
	}
	return strings.Join(all, ", ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// fails STATUS PATTERN ARGS... expects one line on stderr and nothing on stdout.
			"fails": func(s *testscript.TestScript, _ bool, args []string) {
				var exit *exec.ExitError
				err := s.Exec("rtbench", args[2:]...)
				stderr := s.ReadFile("stderr")
				if !errors.As(err, &exit) || exit.String() != "exit status "+args[0] || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, args[1]) || s.ReadFile("stdout") != "" {
					s.Fatalf("%v: %s", err, stderr)
				}
			},
		},
	})
}

func TestEveryBackendOnEveryWorkload(t *testing.T) {
	needVulkan(t)
	run, _ := benchmark(t, nil, 0, "--software-rays", "2048")
	if got, want := statuses(&run), strings.Repeat(", cpu ok, compute ok, rayquery ok, pipeline ok", 6)[2:]; got != want {
		t.Fatal(got)
	}
	for _, m := range run.Measurements {
		if m.Verdict.Rays() != m.RayCount || m.Speed.Low > m.Speed.Median || m.RatioToCPU == nil || m.Floor <= 0 || m.Build.Bytes == 0 || m.HitRate < 0.2 ||
			len(m.Samples) != 2 || m.Samples[0].Time < 20e6 || (m.Backend == "cpu") != (m.RayCount == m.FullRayCount) || (m.Backend == "cpu") != (m.Setup.ShaderHash == "") {
			t.Errorf("%+v", m)
		}
	}
	if validating := len(run.Devices[0].Layers) > 0; os.Getenv("RTBENCH_VALIDATE") != "" && !validating {
		t.Error("the validation layer is not active")
	}
}

// Results that users have stored must keep every field in every later release.
func TestStoredResultsOpenWhole(t *testing.T) {
	stored, err := os.ReadFile(filepath.Join("testdata", "run-v1.json"))
	must(t, err)
	var run results.Run
	must(t, json.Unmarshal(stored, &run))
	again, err := json.MarshalIndent(run, "", "  ")
	if must(t, err); !bytes.Equal(again, bytes.TrimSpace(stored)) {
		t.Errorf("the file comes back as:\n%s", again)
	}
}
