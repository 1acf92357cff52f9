package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/rtbench/harness/backends"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == backends.ServeCommand {
		if err := backends.Serve(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// target is a back end with one kernel.
type target struct {
	*backends.Target
	launcher *backends.Launcher
}

func (t target) name() string { return t.Name + "/" + t.Kernels[0] }

// targets returns each kernel of the named back ends. Under `./build.sh test`
// and in CI one that cannot run fails the test; otherwise it is skipped.
func targets(t testing.TB, names ...string) (all []target) {
	l := &backends.Launcher{Timeout: 3 * time.Minute, Log: os.Stderr}
	l.Program, _ = os.Executable()
	bin := os.Getenv("RTBENCH_TEST_BIN")
	if bin != "" {
		l.Program = filepath.Join(bin, "rtbench")
	}
	found, _, err := l.Choose(t.Context(), backends.Choice{Backends: names})
	if err != nil && bin == "" && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must(t, err)
	for _, f := range found {
		for _, kernel := range f.Kernels {
			one := *f
			one.Kernels = []string{kernel}
			all = append(all, target{&one, l})
		}
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
