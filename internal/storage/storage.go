// Package storage finds and opens files, on disks and in S3 buckets alike.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ErrChanged says that a file was written to, or an object replaced, while it was being read.
var ErrChanged = errors.New("it changed while the run was reading it; run again once it is complete")

var errUnavailable = errors.New("the object store is unavailable")

// Unavailable reports whether err is a failure of a disk, a mount or an object store, which may pass.
func Unavailable(err error) bool {
	passing := []error{errUnavailable, syscall.EIO, syscall.ESTALE, syscall.ETIMEDOUT, syscall.ENOTCONN, syscall.EHOSTDOWN, syscall.EMFILE, syscall.ENFILE}
	return slices.ContainsFunc(passing, func(cause error) bool { return errors.Is(err, cause) })
}

// A File is a file or an object, as it was when it was found.
type File struct {
	Path string
	Size int64
	ETag string // of an object: its store gives other bytes another tag

	info  fs.FileInfo // nil for an object
	queue *queue      // see [ReadAhead]
	place int         // in the queue
}

// Regular reports whether the file can be read more than once, unlike a pipe.
func (f File) Regular() bool { return f.info == nil || f.info.Mode().IsRegular() }

// Stamp changes when the file's content does.
func (f File) Stamp() string {
	switch {
	case f.info == nil:
		return fmt.Sprint(f.Size, " ", f.ETag)
	case f.Regular():
		return fmt.Sprint(f.Size, " ", f.info.ModTime().UnixNano())
	}
	return ""
}

// Same reports whether g is f, unchanged.
func (f File) Same(g File) bool {
	return f.Path == g.Path && f.Stamp() == g.Stamp() && (f.info == nil || os.SameFile(f.info, g.info))
}

// Open returns the file's content, which is an [*io.SectionReader] if the file is regular.
func (f File) Open(ctx context.Context) (io.Reader, io.Closer, error) {
	if f.info == nil {
		o := &object{ctx: ctx, file: f}
		if f.queue != nil {
			o = f.queue.take(ctx, f.place)
		}
		return io.NewSectionReader(o, 0, f.Size), o, nil
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // the caller names the path
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), file, nil
	}
	return file, file, nil
}

// IsAbs reports whether a path means the same in every folder.
func IsAbs(path string) bool { return InBucket(path) || filepath.IsAbs(path) }

// Abs is [filepath.Abs] for any path.
func Abs(path string) (string, error) {
	if InBucket(path) {
		return path, nil
	}
	return filepath.Abs(path)
}

// Real returns the absolute path without links.
func Real(path string) (string, error) {
	path, err := Abs(path)
	if err != nil || InBucket(path) {
		return path, err
	}
	return filepath.EvalSymlinks(path)
}

// Dir is [filepath.Dir] for any path. A bucket, like the root of a disk, is its own folder.
func Dir(path string) string {
	if !InBucket(path) {
		return filepath.Dir(path)
	}
	if slash := strings.LastIndexByte(path, '/'); slash >= len(scheme) {
		return path[:slash]
	}
	return path
}
