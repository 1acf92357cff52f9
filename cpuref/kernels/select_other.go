//go:build !amd64 || purego

package kernels

func assembly() []Kernel { return nil }
