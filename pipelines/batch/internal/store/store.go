// Package store replaces a set of files in a folder that may hold other people's files too.
//
// No system renames several files at once, so a commit is written in full under
// .dopag/draft and becomes final with one rename, of its journal. Then the old files
// go, the head is renamed over the old head, and the other new files follow. At every
// instant the visible files are whole and belong to one commit, and the head is there.
// Whoever opens the folder after a crash finishes the journal or drops the draft.
package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Private starts the name of everything that is hidden from the folder's users.
const Private = ".dopag/"

const (
	lockFile    = Private + "lock"
	draftDir    = Private + "draft/"
	journalFile = Private + "journal.json"
	ledgerFile  = Private + "written.json" // the last journal that was finished
	editedDir   = Private + "edited/"
)

var (
	// ErrBusy says that another process has the folder open.
	ErrBusy = errors.New("another run is writing to this folder; wait for it, or choose another folder")
	// ErrForeign says that a name is taken by a file which no commit wrote.
	ErrForeign = errors.New("dopag did not write this and will not replace it; move it, or choose another folder")
)

// Hash returns the SHA-256 of content, as sha256sum prints it.
func Hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Folder is a folder that this process alone may write to.
type Folder struct {
	dir   string
	lock  *flock.Flock
	owned map[string]string // the hash of each file as it was written
	// before is called ahead of every change to the disk. Tests make it fail.
	before func() error
}

// Open creates and locks dir, and repairs what a crash left. The lock ends with the process.
func Open(dir string) (*Folder, error) {
	f := &Folder{dir: dir, owned: map[string]string{}, before: func() error { return nil }}
	if err := os.MkdirAll(f.Path(Private), 0o777); err != nil {
		return nil, err
	}
	// Over NFS, only a file that is open for writing can be locked.
	f.lock = flock.New(f.Path(lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	switch locked, err := f.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	case !locked:
		return nil, fmt.Errorf("%s: %w", dir, ErrBusy)
	}
	if err := f.repair(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) repair() error {
	switch j, err := f.readJournal(journalFile); {
	case err == nil:
		return f.apply(j)
	case !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w; delete it and run again", f.Path(journalFile), err)
	}
	// Without a ledger, only what the caller claims may be replaced.
	if j, err := f.readJournal(ledgerFile); err == nil {
		f.own(j)
	}
	return os.RemoveAll(f.Path(draftDir))
}

func (f *Folder) readJournal(name string) (j journal, err error) {
	content, err := os.ReadFile(f.Path(name))
	if err != nil {
		return j, err
	}
	if err := json.Unmarshal(content, &j); err != nil {
		return j, err
	}
	return j, j.check()
}

// Close releases the folder.
func (f *Folder) Close() {
	_ = f.lock.Close() // nothing was written to it
}

// Path returns the path of a name, which has forward slashes.
func (f *Folder) Path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// Claim says that an earlier commit wrote name, as its own files may show when the ledger was not copied with them.
func (f *Folder) Claim(name, hash string) {
	if _, known := f.owned[name]; !known && isVisible(name) {
		f.owned[name] = hash
	}
}

// Vacant returns [ErrForeign] unless each name is free or an earlier commit's.
func (f *Folder) Vacant(names ...string) error {
	for _, name := range names {
		_, owned := f.owned[name]
		switch info, err := os.Lstat(f.Path(name)); {
		case errors.Is(err, fs.ErrNotExist) || !isVisible(name):
		case err != nil:
			return err
		case !owned || !info.Mode().IsRegular():
			return fmt.Errorf("%s: %w", f.Path(name), ErrForeign)
		}
	}
	return nil
}

func (f *Folder) exists(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Unfinished reports whether a commit to dir is under way, or was cut short.
func Unfinished(dir string) bool { return (&Folder{dir: dir}).exists(journalFile) }
