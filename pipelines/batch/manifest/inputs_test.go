package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/dopag/dopag/pipelines/config"
)

func TestAnInputThatChangesIsNoticedAndHashedAgain(t *testing.T) {
	job := config.Default()
	job.Data.Path = filepath.Join(t.TempDir(), "log.csv")
	var hasher Hasher
	var earlier Snapshot
	// The hashes are sha256sum's.
	for _, c := range [][2]string{
		{"", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
		{"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
	} {
		if err := os.WriteFile(job.Data.Path, []byte(c[0]), 0o666); err != nil {
			t.Fatal(err)
		}
		now, err := Snap(t.Context(), job)
		if err != nil || now.Confirm(t.Context(), job) != nil || !errors.Is(earlier.Confirm(t.Context(), job), ErrChanged) {
			t.Fatalf("%q: got %v, %v and %v", c[0], err, now.Confirm(t.Context(), job), earlier.Confirm(t.Context(), job))
		}
		if inputs, err := hasher.Inputs(t.Context(), now); err != nil || inputs[0].SHA256 != c[1] {
			t.Errorf("%q: got %v and %v", c[0], inputs, err)
		}
		earlier = now
	}
}
