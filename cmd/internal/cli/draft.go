package cli

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

var draftName = regexp.MustCompile(`^\.dopag-[A-Z2-7]{26}$`)

// newDraft names a hidden file to write in dir, and first clears the drafts that killed runs left there.
// A live run's draft is told by its lock. Where locks fail, nothing is cleared.
func newDraft(dir string) (path string, discard func()) {
	entries, _ := os.ReadDir(dir) // writing will report a folder that is of no use
	for _, entry := range entries {
		if draftName.MatchString(entry.Name()) {
			if discard, held := holdDraft(filepath.Join(dir, entry.Name())); held {
				discard()
			}
		}
	}
	path = filepath.Join(dir, ".dopag-"+rand.Text())
	discard, _ = holdDraft(path)
	return path, discard
}

func holdDraft(path string) (discard func(), held bool) {
	lock := flock.New(path + ".lock")
	held, _ = lock.TryLock()
	return func() {
		os.Remove(path)
		lock.Close()
		os.Remove(lock.Path())
	}, held
}
