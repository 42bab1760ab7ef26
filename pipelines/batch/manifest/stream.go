package manifest

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"sync"

	"github.com/dopag/dopag/pipelines/config"
)

// Stream hashes standard input as it is read.
type Stream struct {
	mu    sync.Mutex
	r     io.Reader
	hash  hash.Hash
	bytes int64
}

// NewStream returns a reader of r.
func NewStream(r io.Reader) *Stream { return &Stream{r: r, hash: sha256.New()} }

func (s *Stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.r.Read(p)
	s.hash.Write(p[:n])
	s.bytes += int64(n)
	return n, err
}

// Input reads what is left, and returns the hash of the whole.
func (s *Stream) Input() (Input, error) {
	_, err := io.Copy(io.Discard, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	return Input{Path: config.StandardInput, Bytes: s.bytes, SHA256: fmt.Sprintf("%x", s.hash.Sum(nil))}, err
}
