// Package sensors reads a GPU's clocks, temperature and power limit where the
// system tells them. It never changes them.
package sensors

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"example.com/rtbench/gpu/native"
	"example.com/rtbench/scenes/backend"
)

const nvidia = 0x10de

// For returns a function that reads a device's conditions. What it cannot read stays zero.
func For(d *backend.Device) func() backend.Conditions {
	if d.VendorID == nvidia {
		if read := nvml(native.NVML, "GPU-"+d.UUID); read != nil {
			return read
		}
	}
	return hwmon(os.DirFS("/sys/bus/pci/devices"), d.PCIAddress)
}

// hwmon reads Linux's hardware monitor for the device at a PCI address.
func hwmon(devices fs.FS, address string) func() backend.Conditions {
	folders, _ := fs.Glob(devices, address+"/hwmon/hwmon*") // the pattern is well formed
	read := func(name string, scale float64) float64 {
		if len(folders) == 0 {
			return 0
		}
		text, _ := fs.ReadFile(devices, path.Join(folders[0], name)) // each driver has only some of these
		value, _ := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		return value / scale
	}
	return func() backend.Conditions {
		return backend.Conditions{
			ClockMHz: read("freq1_input", 1e6), MemoryClockMHz: read("freq2_input", 1e6),
			TemperatureC: read("temp1_input", 1e3), PowerLimitW: max(read("power1_cap", 1e6), read("power1_max", 1e6)),
		}
	}
}

// nvml reads NVIDIA's management library. It returns nil if that is absent or
// does not know the device.
func nvml(name, uuid string) func() backend.Conditions {
	library, err := native.Open(name)
	if err != nil {
		return nil
	}
	var device uintptr
	if !call(library, "nvmlInit_v2") ||
		!call(library, "nvmlDeviceGetHandleByUUID", uintptr(unsafe.Pointer(&append([]byte(uuid), 0)[0])), uintptr(unsafe.Pointer(&device))) {
		return nil
	}
	const (
		graphicsClock, memoryClock, gpuSensor = 0, 2, 0
		// The power cap, and the hardware's, thermal and power-brake slowdowns.
		slowdowns = 0x04 | 0x08 | 0x20 | 0x40 | 0x80
	)
	return func() backend.Conditions {
		var clock, memory, temperature, milliwatts uint32
		var reasons uint64
		call(library, "nvmlDeviceGetClockInfo", device, graphicsClock, uintptr(unsafe.Pointer(&clock)))
		call(library, "nvmlDeviceGetClockInfo", device, memoryClock, uintptr(unsafe.Pointer(&memory)))
		call(library, "nvmlDeviceGetTemperature", device, gpuSensor, uintptr(unsafe.Pointer(&temperature)))
		call(library, "nvmlDeviceGetEnforcedPowerLimit", device, uintptr(unsafe.Pointer(&milliwatts)))
		call(library, "nvmlDeviceGetCurrentClocksThrottleReasons", device, uintptr(unsafe.Pointer(&reasons)))
		return backend.Conditions{
			ClockMHz: float64(clock), MemoryClockMHz: float64(memory), TemperatureC: float64(temperature),
			PowerLimitW: float64(milliwatts) / 1000, Throttled: reasons&slowdowns != 0,
		}
	}
}

// call reports whether an NVML function exists and succeeds.
//
//go:uintptrescapes
func call(library native.Library, name string, arguments ...uintptr) bool {
	function, err := library.Symbol(name)
	if err != nil {
		return false
	}
	status, _, _ := purego.SyscallN(function, arguments...)
	return uint32(status) == 0
}
