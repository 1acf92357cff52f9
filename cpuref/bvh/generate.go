package bvh

//go:generate go run -tags purego ../internal/avogen -builder -out loops_amd64.s -stubs loops_amd64.go -pkg bvh
