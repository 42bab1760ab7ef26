// Package heapfloor spares a short run its first garbage collections, which would
// otherwise start while the libraries are still being initialised. It imports
// nothing, so that it comes before most of them.
package heapfloor

// The collector counts these bytes, and so waits for as many more. Nothing touches them, so they take no memory.
var floor []byte //nolint:unused // only the collector reads it

func init() { floor = make([]byte, 16<<20) }
