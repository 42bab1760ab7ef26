package storage

import (
	"context"
	"fmt"
	"sync"
)

// A request takes as long to start as to carry a megabyte or more, so it pays to ask for much at once.
const (
	firstWindow   = 256 << 10
	lastWindow    = 64 << 10
	largestWindow = 16 << 20
)

// An object reads ahead of whoever reads it from its start, in ever larger windows.
// Any other read is one request for just its bytes, unless the window has them.
type object struct {
	ctx  context.Context
	file File

	mu     sync.Mutex
	window []byte
	start  int64  // of the window
	next   int64  // where reading from the start has come to
	end    []byte // the last bytes, if they were fetched ahead
}

// fetchEnds leaves a failure for reading to meet.
func (o *object) fetchEnds() {
	size := o.file.Size
	if size > 0 && o.moveWindow(0) == nil && size > firstWindow {
		if end := make([]byte, lastWindow); fetch(o.ctx, o.file, end, size-lastWindow) == nil {
			o.end = end
		}
	}
}

func (o *object) moveWindow(start int64) error {
	window := make([]byte, min(max(firstWindow, 8*start), largestWindow, o.file.Size-start))
	err := fetch(o.ctx, o.file, window, start)
	if err == nil {
		o.window, o.start = window, start
	}
	return err
}

// A ReadError is a failure to fetch an object's bytes, which says nothing about its format.
type ReadError struct {
	Path string
	Err  error
}

func (e *ReadError) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Err) }
func (e *ReadError) Unwrap() error { return e.Err }

// ReadAt is called through a section reader, so p ends within the object.
func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	n, err := o.fromWindow(p, offset)
	for ; n < len(p) && err == nil; n = min(len(p), n+largestWindow) {
		err = fetch(o.ctx, o.file, p[n:min(len(p), n+largestWindow)], offset+int64(n))
	}
	if err != nil {
		return 0, &ReadError{o.file.Path, err}
	}
	return n, nil
}

// fromWindow fills as much of p as it can without a request of its own.
func (o *object) fromWindow(p []byte, offset int64) (n int, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if at := offset - o.start; at >= 0 && at < int64(len(o.window)) {
		n = copy(p, o.window[at:])
	} else if left := o.file.Size - offset; left <= int64(len(o.end)) {
		n = copy(p, o.end[int64(len(o.end))-left:])
	}
	if offset != o.next {
		return n, nil
	}
	for n < len(p) {
		if err := o.moveWindow(offset + int64(n)); err != nil {
			return 0, err
		}
		n += copy(p[n:], o.window)
	}
	o.next += int64(n)
	return n, nil
}

func (o *object) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.window, o.end = nil, nil
	return nil
}
