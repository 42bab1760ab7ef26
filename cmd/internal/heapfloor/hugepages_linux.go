package heapfloor

import (
	"runtime"
	"syscall"
)

// Page faults take a fifth of a short run. Where Linux gives huge pages only on
// request, this asks for them on the part of the heap that is used first.
func init() {
	_ = syscall.Madvise(make([]byte, 96<<20), syscall.MADV_HUGEPAGE) // a refusal costs only the speed
	runtime.GC()                                                     // hands that part back to the heap
}
