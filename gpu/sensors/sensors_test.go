package sensors

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/rtbench/scenes/backend"
)

func TestHardwareMonitor(t *testing.T) {
	devices := fstest.MapFS{}
	for name, text := range map[string]string{"freq1_input": "2500000000\n", "temp1_input": "61000\n", "power1_cap": "303000000\n"} {
		devices["0000:03:00.0/hwmon/hwmon4/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	for address, want := range map[string]backend.Conditions{"0000:03:00.0": {ClockMHz: 2500, TemperatureC: 61, PowerLimitW: 303}, "0000:04:00.0": {}, "": {}} {
		if got := hwmon(devices, address)(); got != want {
			t.Errorf("%q: %+v", address, got)
		}
	}
}

func TestNVML(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil && os.Getenv("CI") == "" {
		t.Skip("no C compiler for a stand-in library")
	}
	library := filepath.Join(t.TempDir(), "nvml.so")
	gcc := exec.Command("gcc", "-shared", "-fPIC", "-o", library, "-x", "c", "-")
	gcc.Stdin = strings.NewReader(`#include <string.h>
		int nvmlInit_v2(void) { return 0; }
		int nvmlDeviceGetHandleByUUID(const char *uuid, long *device) { *device = 1000; return strcmp(uuid, "GPU-1") != 0; }
		int nvmlDeviceGetClockInfo(long device, int kind, unsigned *mhz) { *mhz = device + kind; return 0; }
		int nvmlDeviceGetEnforcedPowerLimit(long device, unsigned *milliwatts) { *milliwatts = 700000; return 0; }
		int nvmlDeviceGetCurrentClocksThrottleReasons(long device, unsigned long long *reasons) { *reasons = 0x40; return 0; }`)
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if nvml(library, "GPU-2") != nil || nvml(library+".absent", "GPU-1") != nil {
		t.Error("an unknown device or an absent library has a reader")
	}
	if got := nvml(library, "GPU-1")(); got != (backend.Conditions{ClockMHz: 1000, MemoryClockMHz: 1002, PowerLimitW: 700, Throttled: true}) {
		t.Errorf("%+v", got)
	}
}
