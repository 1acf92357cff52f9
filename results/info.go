package results

import "example.com/rtbench/scenes/backend"

// Info describes a scene for `rtbench info`.
type Info struct {
	SchemaVersion int `json:"schema_version"`
	Scene
	// The bounds are tight and in world space. They are nil if there is no triangle.
	BoundsMin  *[3]float64 `json:"bounds_min"`
	BoundsMax  *[3]float64 `json:"bounds_max"`
	FrameCount int         `json:"frame_count"`
}

// Devices is the list that `rtbench devices` writes.
type Devices struct {
	SchemaVersion int              `json:"schema_version"`
	Devices       []backend.Device `json:"devices"`
}

// NewDevices wraps a list, which may be empty.
func NewDevices(found []backend.Device) Devices {
	return Devices{SchemaVersion, append([]backend.Device{}, found...)}
}

// Check is the verdict that `rtbench verify` writes.
type Check struct {
	SchemaVersion int `json:"schema_version"`
	Verdict
}
