package memory

import (
	"fmt"
	"os"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// addressSpace returns what ulimit -v and -d leave for the heap, or 0. The runtime reserves over a gigabyte that it never uses.
func addressSpace() (left uint64) {
	var pages, dataPages, other uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &pages, &other, &other, &other, &other, &dataPages) // without it, they stay 0
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	for resource, used := range map[int]uint64{unix.RLIMIT_AS: pages, unix.RLIMIT_DATA: dataPages} {
		var l unix.Rlimit
		if unix.Getrlimit(resource, &l) != nil || l.Cur == unix.RLIM_INFINITY {
			continue
		}
		// Addresses are never given back, and large columns leave gaps between them.
		free := (l.Cur - min(l.Cur, used*uint64(os.Getpagesize())) + sample[0].Value.Uint64()) / 3 * 2
		if left == 0 || free < left {
			left = free
		}
	}
	return left
}
