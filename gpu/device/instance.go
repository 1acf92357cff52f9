// Package device opens a Vulkan device and gives it memory, transfers,
// pipelines and timed submissions.
//
// It is written for discrete GPUs: data lives in device-local memory, which the
// host reaches only through a small staging buffer, and buffers are carved from
// few allocations and addressed by pointer, not by descriptor.
package device

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"example.com/rtbench/gpu/vk"
)

// ValidateVariable names the environment variable that, when not empty, turns
// on Khronos's validation layer, with synchronisation checks. Any message from
// the layer then fails the call that caused it.
const ValidateVariable = "RTBENCH_VALIDATE"

// ValidationLayer is that layer's name.
const ValidationLayer = "VK_LAYER_KHRONOS_validation"

const vulkan12 = 1<<22 | 2<<12

// instance is the process's Vulkan instance, which is never destroyed.
var instance = sync.OnceValues(func() (vk.Instance, error) {
	if err := vk.Load(); err != nil {
		return 0, err
	}
	info := vk.InstanceCreateInfo{PApplicationInfo: vk.ApplicationInfo{PApplicationName: vk.CString("rtbench"), ApiVersion: vulkan12}.Ref()}.Ref()
	validate := os.Getenv(ValidateVariable) != ""
	if validate {
		info.EnabledLayerCount, info.PpEnabledLayerNames = 1, vk.CStrings([]string{ValidationLayer})
		info.EnabledExtensionCount, info.PpEnabledExtensionNames = 2, vk.CStrings([]string{vk.EXTDebugUtilsExtensionName, vk.EXTLayerSettingsExtensionName})
		on := uint32(1)
		info.PNext = unsafe.Pointer(vk.LayerSettingsCreateInfoEXT{SettingCount: 1, PSettings: &vk.LayerSettingEXT{
			PLayerName: vk.CString(ValidationLayer), PSettingName: vk.CString("validate_sync"),
			Type: vk.LayerSettingTypeBool32EXT, ValueCount: 1, PValues: unsafe.Pointer(&on),
		}}.Ref())
	}
	var handle vk.Instance
	if err := vk.CreateInstance(info, &handle); err != nil {
		if e := (*vk.Error)(nil); errors.As(err, &e) && e.Result == vk.ErrorIncompatibleDriver {
			return 0, fmt.Errorf("no Vulkan driver (%w)", err)
		}
		return 0, err
	}
	vk.Bind(handle)
	if !validate {
		return handle, nil
	}
	var messenger vk.DebugUtilsMessengerEXT
	return handle, vk.CreateDebugUtilsMessengerEXT(handle, vk.DebugUtilsMessengerCreateInfoEXT{
		MessageSeverity: vk.DebugUtilsMessageSeverityWarningBitEXT | vk.DebugUtilsMessageSeverityErrorBitEXT,
		MessageType:     vk.DebugUtilsMessageTypeValidationBitEXT,
		PfnUserCallback: purego.NewCallback(complain),
	}.Ref(), &messenger)
})

var complaints struct {
	sync.Mutex
	messages []string
}

func complain(_, _ uintptr, data *vk.DebugUtilsMessengerCallbackDataEXT, _ uintptr) uintptr {
	complaints.Lock()
	defer complaints.Unlock()
	complaints.messages = append(complaints.messages, vk.GoString(data.PMessage))
	return 0
}

// validation returns the layer's messages since the last call.
func validation() error {
	complaints.Lock()
	defer complaints.Unlock()
	messages := slices.Compact(complaints.messages)
	if complaints.messages = nil; len(messages) == 0 {
		return nil
	}
	return fmt.Errorf("validation layer: %s", strings.Join(messages, "; "))
}
