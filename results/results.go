// Package results is what a run measured, with all that a stranger needs to
// repeat it. A measurement carries its own warnings. docs/formats.md describes
// the JSON; durations in it are nanoseconds.
package results

import (
	"time"

	"example.com/rtbench/results/machine"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// SchemaVersion is the version of the JSON files that rtbench writes.
const SchemaVersion = 1

// Run is one invocation of the benchmark.
type Run struct {
	SchemaVersion int              `json:"schema_version"`
	Started       time.Time        `json:"started"`
	Interrupted   bool             `json:"interrupted"`
	Machine       machine.Machine  `json:"machine"`
	Settings      Settings         `json:"settings"`
	Devices       []backend.Device `json:"devices"`
	Skipped       []Skip           `json:"skipped"`
	Scenes        []Scene          `json:"scenes"`
	Measurements  []Measurement    `json:"measurements"`
}

// Settings are the choices that shape the rays and the timing.
type Settings struct {
	WorkloadVersion int    `json:"workload_version"`
	Width           int    `json:"width"`
	Height          int    `json:"height"`
	Seed            uint64 `json:"seed"`
	Rounds          int    `json:"rounds"`
	// SoftwareRays is the most rays of a workload that a software device traces; 0 means all.
	SoftwareRays int `json:"software_rays"`
}

// Skip says why a back end did not run.
type Skip struct {
	Backend string `json:"backend"`
	Reason  string `json:"reason"`
	Failed  bool   `json:"failed,omitempty"` // a driver crashed or hung while it was being asked
}

// Scene describes a scene that was traced.
type Scene struct {
	Name      string `json:"name"`
	Synthetic bool   `json:"synthetic"`
	Hash      string `json:"hash"`
	scenes.Stats
}

// Status is the outcome of a measurement.
type Status string

// The outcomes. Only OK has a score.
const (
	OK     Status = "ok"
	Wrong  Status = "wrong"   // some hits are wrong
	Empty  Status = "empty"   // there are no rays to time
	TooBig Status = "too_big" // for the device
	Failed Status = "failed"  // the device crashed, hung or was lost
)

// Measurement is one ray set on one back end.
type Measurement struct {
	Scene       string `json:"scene"`
	Rays        string `json:"rays"`
	Backend     string `json:"backend"`
	Device      string `json:"device"`
	DeviceIndex *int   `json:"device_index"` // nil for the CPU
	Status      Status `json:"status"`
	Error       string `json:"error,omitempty"`

	// Speed is the score. A row with wrong hits has Unverified in its place.
	Speed      *Interval `json:"mrays_per_s"`
	Unverified *Interval `json:"unverified_mrays_per_s,omitempty"`
	RatioToCPU *Interval `json:"ratio_to_cpu,omitempty"`
	Floor      float64   `json:"floor_mrays_per_s,omitempty"`
	Verdict    *Verdict  `json:"verdict"` // the worst of any round
	Warnings   []string  `json:"warnings"`

	RayCount     int     `json:"ray_count"`
	FullRayCount int     `json:"full_ray_count"` // more than RayCount if the device traced a sample
	HitRate      float64 `json:"hit_rate"`       // of the full set, by the reference
	SceneHash    string  `json:"scene_hash"`
	RaysHash     string  `json:"rays_hash"`

	// Build has the median time of all the builds.
	Build      backend.BuildStats `json:"build"`
	Setup      backend.Setup      `json:"setup"`
	WorkingSet int64              `json:"working_set_bytes"`
	Load       time.Duration      `json:"load_ns"`
	Upload     time.Duration      `json:"upload_ns"`
	ReadBack   time.Duration      `json:"read_back_ns"`
	Samples    []Sample           `json:"samples"`
}

// Sample is one round's timing.
type Sample struct {
	backend.Sample
	Passes int           `json:"passes"`
	Build  time.Duration `json:"build_ns,omitempty"` // if the round had its own
}

// Interval is a median with its 95% confidence interval.
type Interval struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}
