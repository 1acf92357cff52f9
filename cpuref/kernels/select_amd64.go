//go:build !purego

package kernels

import "github.com/klauspost/cpuid/v2"

func assembly() []Kernel {
	var found []Kernel
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1, cpuid.BMI2, cpuid.POPCNT) {
		return nil
	}
	if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL) {
		found = append(found, Kernel{
			Name: "avx512", Width: 16, load: loadPacket,
			wave:   [2]func(*byte){waveClosest16, waveOccluded16},
			packet: [2]func(*byte) bool{packetClosest16, packetOccluded16},
		})
	}
	return append(found, Kernel{
		Name: "avx2", Width: 8, load: loadPacket,
		wave:   [2]func(*byte){waveClosest8, waveOccluded8},
		packet: [2]func(*byte) bool{packetClosest8, packetOccluded8},
	})
}
