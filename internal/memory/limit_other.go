//go:build !linux

package memory

// addressSpace is 0, since only Linux holds a process to ulimit.
func addressSpace() uint64 { return 0 }
