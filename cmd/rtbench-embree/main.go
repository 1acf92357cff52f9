//go:build embree

// Rtbench-embree is the back ends embree and embree-robust. rtbench starts it.
package main

import (
	"fmt"
	"os"

	"example.com/rtbench/harness/child"
	"example.com/rtbench/harness/embree"
	"example.com/rtbench/scenes/backend"
)

func main() {
	server := child.Server{Open: func(t child.Target) (backend.Backend, error) {
		return embree.Open(t.Threads, t.Kernel, t.Backend == "embree-robust")
	}}
	if err := server.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "rtbench-embree:", err)
		os.Exit(3)
	}
}
