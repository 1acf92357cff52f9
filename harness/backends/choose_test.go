package backends

import (
	"slices"
	"testing"

	"example.com/rtbench/scenes/backend"
)

func TestPickingDevices(t *testing.T) {
	devices := []backend.Device{
		{Index: 0, Name: "Old Graphics", Type: "discrete", Backends: Vulkan[:1], UUID: "aa-00"},
		{Index: 1, Name: "llvmpipe", Type: "software", Backends: Vulkan, UUID: "aa-01"},
		{Index: 2, Name: "Small Graphics", Type: "integrated", Backends: Vulkan, UUID: "aa-02"},
		{Index: 3, Name: "Big 4090", Type: "discrete", Backends: []string{"compute", "pipeline"}, UUID: "aa-03"},
	}
	for n := range devices {
		if got := Default(devices[:n+1]).Index; got != n {
			t.Errorf("the default of the first %d is %d", n+1, got)
		}
	}
	for name, want := range map[string][]int{
		"": {3}, "ALL": {0, 1, 2, 3}, "0": {0}, "LLVM": {1}, "4090": {3}, "GPU-AA-02": {2}, "aa01": {1}, "4": nil, "-1": nil, "graphics": nil, "radeon": nil,
	} {
		found, err := pick(devices, name)
		if !slices.EqualFunc(found, want, func(d backend.Device, i int) bool { return d.Index == i }) || (err != nil) != (want == nil) {
			t.Errorf("%q: %v, %v", name, found, err)
		}
	}
}
