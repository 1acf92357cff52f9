package harness

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"example.com/rtbench/results"
)

// RayList returns a verdict's first wrong rays as the flag --only takes them.
func RayList(v *results.Verdict) string {
	var numbers []string
	for _, w := range v.FirstWrong {
		numbers = append(numbers, strconv.Itoa(w.Ray))
	}
	return strings.Join(numbers, ",")
}

// CommandLine quotes words for a POSIX shell. A leading ~/ still stands for the home folder.
func CommandLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word, "~/"); ok {
			quoted[i] = "~/" + shellquote.Join(rest)
		} else {
			quoted[i] = shellquote.Join(word)
		}
	}
	return strings.Join(quoted, " ")
}

// checkOnly reports whether some ray numbers are all in a set of n.
func checkOnly(only []int, n int) error {
	for _, ray := range only {
		if ray < 0 || ray >= n {
			return fmt.Errorf("ray %d is out of range (there are %d)", ray, n)
		}
	}
	return nil
}

// replay returns the command that runs a row's first wrong rays again.
func (s *runner) replay(r *row, kernel string) string {
	args := []string{"rtbench", "run", r.Scene, "--rays", r.Rays, "--only", RayList(r.Verdict), "--backend", r.Backend,
		"--size", fmt.Sprintf("%dx%d", s.Workload.Width, s.Workload.Height), "--seed", fmt.Sprint(s.Workload.Seed)}
	for _, option := range [][2]string{{"--cpu-kernel", s.Choice.CPUKernel}, {"--build", s.Build.Preference}} {
		if option[1] != "" {
			args = append(args, option[:]...)
		}
	}
	if r.DeviceIndex != nil {
		args = append(args, "--device", fmt.Sprint(*r.DeviceIndex))
	}
	if r.Backend == "compute" {
		args = append(args, "--compute-kernel", kernel)
	}
	if s.Build.NoCompact {
		args = append(args, "--no-compact")
	}
	return CommandLine(args...)
}
