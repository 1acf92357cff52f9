package backend

// Device identifies a Vulkan device and its driver.
type Device struct {
	Index         int      `json:"index"`
	Name          string   `json:"name"`
	Type          string   `json:"type"` // discrete, integrated, virtual, software or other
	UUID          string   `json:"uuid"`
	VendorID      uint32   `json:"vendor_id"`
	DeviceID      uint32   `json:"device_id"`
	PCIAddress    string   `json:"pci_address,omitempty"`
	API           string   `json:"api_version"`
	Driver        string   `json:"driver"`
	DriverID      uint32   `json:"driver_id"`
	DriverVersion uint32   `json:"driver_version"`
	DriverUUID    string   `json:"driver_uuid"`
	SubgroupSize  int      `json:"subgroup_size"`
	MemoryBytes   int64    `json:"memory_bytes"` // the largest device-local heap
	Layers        []string `json:"active_layers"`
	// Backends can run here; Lacks says, for each other one, why it cannot.
	Backends []string          `json:"backends"`
	Lacks    map[string]string `json:"lacks"`
}

// Software reports whether the device is a CPU posing as a GPU.
func (d *Device) Software() bool { return d.Type == "software" }

// Conditions are a device's state just after a pass. Zero means unknown.
type Conditions struct {
	ClockMHz       float64 `json:"clock_mhz,omitempty"`
	MemoryClockMHz float64 `json:"memory_clock_mhz,omitempty"`
	TemperatureC   float64 `json:"temperature_c,omitempty"`
	PowerLimitW    float64 `json:"power_limit_w,omitempty"`
	Throttled      bool    `json:"throttled,omitempty"`
}
