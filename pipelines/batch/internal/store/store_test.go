package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
)

func edition(text string, names ...string) (files []File) {
	for _, name := range names {
		files = append(files, File{name, []byte(text)})
	}
	return files
}

func mustOpen(t *testing.T, dir string) *Folder {
	t.Helper()
	f, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func commit(t *testing.T, dir string, files []File) (kept []string) {
	t.Helper()
	f := mustOpen(t, dir)
	defer f.Close()
	kept, err := f.Commit(files)
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func visible(dir string) map[string]string {
	texts := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if text, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			texts[entry.Name()] = string(text)
		}
	}
	return texts
}

func TestAFailureAtAnyStepLeavesOneEdition(t *testing.T) {
	old := map[string]string{"head": "old", "dropped": "old", "table": "old", "last": "old", "notes": "mine"}
	next := map[string]string{"head": "new", "table": "new", "added": "new", "last": "new", "notes": "mine"}
	var undone, finished int
	for steps := int32(0); ; steps++ {
		dir := t.TempDir()
		put(t, dir, "notes", "mine")
		commit(t, dir, edition("old", "head", "dropped", "table", "last"))
		f := mustOpen(t, dir)
		var taken atomic.Int32
		f.before = func() error {
			if taken.Add(1) > steps {
				return syscall.ENOSPC
			}
			return nil
		}
		_, err := f.Commit(edition("new", "head", "table", "added", Private+"copy", "last"))
		f.Close()
		if err == nil {
			break
		}
		seen := visible(dir)
		whole := map[string]map[string]string{"old": old, "new": next}[seen["head"]]
		for name, text := range seen {
			if whole[name] != text {
				t.Fatalf("after %d steps, editions mix: %v", steps, seen)
			}
		}
		if _, complete := seen["last"]; complete && !maps.Equal(seen, whole) {
			t.Fatalf("after %d steps, the last file is there without the others: %v", steps, seen)
		}
		mustOpen(t, dir).Close()
		switch repaired := visible(dir); {
		case maps.Equal(repaired, old):
			undone++
		case maps.Equal(repaired, next):
			finished++
		default:
			t.Fatalf("after %d steps, the repair leaves %v", steps, repaired)
		}
	}
	if undone == 0 || finished == 0 {
		t.Errorf("%d commits were undone and %d finished; want some of each", undone, finished)
	}
}

func TestOtherPeoplesFilesAreRefused(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, edition("old", "head", "link", "last"))
	put(t, dir, "table", "mine")
	if err := errors.Join(os.Remove(filepath.Join(dir, "link")), os.Symlink("table", filepath.Join(dir, "link"))); err != nil {
		t.Skip(err)
	}
	before, f := visible(dir), mustOpen(t, dir)
	for _, name := range []string{"table", "link"} {
		if _, err := f.Commit(edition("new", "head", name, "last")); !errors.Is(err, ErrForeign) || !maps.Equal(visible(dir), before) {
			t.Errorf("%s: got %v, and the folder has %v", name, err, visible(dir))
		}
	}
}

func TestAnEditedFileIsKept(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, edition("old", "head", "table", "last"))
	put(t, dir, "table", "annotated")
	kept := commit(t, dir, edition("new", "head", "table", "last"))
	if len(kept) != 1 {
		t.Fatalf("kept %v", kept)
	}
	if text, _ := os.ReadFile(kept[0]); string(text) != "annotated" || visible(dir)["table"] != "new" {
		t.Errorf("the copy has %q, and the folder %v", text, visible(dir))
	}
}

func TestOneWriterAtATime(t *testing.T) {
	dir := t.TempDir()
	first := mustOpen(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	first.Close()
	mustOpen(t, dir)
}
