// Package machine describes the computer that a run used, without naming it or its user.
package machine

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// Version is rtbench's. build.sh sets it from git.
var Version = ""

// Machine is the software and CPU of a run.
type Machine struct {
	Tool   string `json:"tool_version"`
	Go     string `json:"go_version"`
	OS     string `json:"os"`
	Kernel string `json:"os_version"`
	Arch   string `json:"arch"`
	CPU    CPU    `json:"cpu"`
	// Environment has the variables that are known to steer drivers.
	Environment map[string]string `json:"environment"`
}

// CPU is a processor, and the share of it that the process has.
type CPU struct {
	Model   string `json:"model"`
	Logical int    `json:"logical_cores"`
	Usable  int    `json:"usable_threads"`
	Hybrid  bool   `json:"hybrid"`
	// CoreTypes lists the logical cores of each kind, where the system tells them apart.
	CoreTypes map[string]string `json:"core_types,omitempty"`
	Quota     string            `json:"quota"` // the cgroup's cpu.max
}

// ToolVersion returns the version of this build.
func ToolVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(Version, info.Main.Version, "unknown")
	}
	return cmp.Or(Version, "unknown")
}

var driverVariable = regexp.MustCompile(`^(VK|MESA|RADV|ACO|AMD|AMDVLK|ANV|INTEL|NVK|NIR|TU|LP|LVP|GALLIUM|GALLIVM|DRI|__GL|__NV|__VK|RTBENCH)_|^GOMAXPROCS$`)

// Describe returns this machine.
func Describe() Machine {
	m := Machine{
		Tool: ToolVersion(), Go: runtime.Version(), OS: runtime.GOOS, Kernel: osVersion(), Arch: runtime.GOARCH,
		CPU: CPU{
			Model: cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH+" CPU"), Logical: runtime.NumCPU(), Usable: runtime.GOMAXPROCS(0),
			Hybrid: cpuid.CPU.Supports(cpuid.HYBRID_CPU), CoreTypes: map[string]string{}, Quota: cmp.Or(read("/sys/fs/cgroup/cpu.max"), "unknown"),
		},
		Environment: map[string]string{},
	}
	for kind, path := range map[string]string{"performance": "/sys/devices/cpu_core/cpus", "efficiency": "/sys/devices/cpu_atom/cpus"} {
		if cores := read(path); cores != "" {
			m.CPU.CoreTypes[kind] = cores
		}
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); driverVariable.MatchString(name) {
			m.Environment[name] = Anonymous(value)
		}
	}
	return m
}

// read returns a system file's text, or nothing if this system has no such file.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// Anonymous returns text with the user's home folder written as ~.
func Anonymous(text string) string {
	home, err := os.UserHomeDir()
	if err != nil || len(home) < 2 {
		return text
	}
	return strings.ReplaceAll(text, home+string(os.PathSeparator), "~"+string(os.PathSeparator))
}
