package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// File is a visible file of the folder or, if its name starts with [Private], a hidden one.
type File struct {
	Name    string
	Content []byte
}

const journalFormat = 1

// A journal is a commit that can be finished from any point. Files[i] is drafted as draft/i.
type journal struct {
	Format int      `json:"format"`
	Remove []string `json:"remove"`
	Files  []entry  `json:"files"`
}

type entry struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

func isVisible(name string) bool { return filepath.IsLocal(name) && filepath.Base(name) == name }

func drafted(i int) string { return draftDir + strconv.Itoa(i) }

func (j journal) names() []string {
	var names []string
	for _, file := range j.Files {
		names = append(names, file.Name)
	}
	return names
}

func (j journal) check() error {
	if j.Format != journalFormat {
		return fmt.Errorf("the journal has format %d and this release reads %d", j.Format, journalFormat)
	}
	for _, name := range slices.Concat(j.Remove, j.names()) {
		if !isVisible(name) && (!strings.HasPrefix(name, Private) || !fs.ValidPath(name) || !filepath.IsLocal(name)) {
			return fmt.Errorf("%q is no file of the folder", name)
		}
	}
	return nil
}

// Commit replaces the visible files of the last commit with files.
// The first file is the head, and the last appears last.
// Copies are kept of files that were edited since their commit; it returns their paths.
func (f *Folder) Commit(files []File) (kept []string, err error) {
	j := journal{Format: journalFormat}
	for _, file := range files {
		j.Files = append(j.Files, entry{file.Name, Hash(file.Content)})
	}
	// The old last file goes first, so that it is only ever seen with all the others.
	head, last := files[0].Name, files[len(files)-1].Name
	for _, name := range slices.Concat([]string{last}, slices.Sorted(maps.Keys(f.owned))) {
		if slices.Contains(j.Remove, name) || !f.exists(name) || f.Vacant(name) != nil {
			continue
		}
		path, err := f.keepIfEdited(name)
		if err != nil {
			return nil, err
		}
		if path != "" {
			kept = append(kept, path)
		}
		if name != head {
			j.Remove = append(j.Remove, name)
		}
	}
	if err := errors.Join(j.check(), f.Vacant(j.names()...)); err != nil {
		return nil, err
	}
	if err := f.draft(files, j); err != nil {
		return nil, errors.Join(err, os.RemoveAll(f.Path(draftDir)))
	}
	return kept, f.apply(j)
}

func (f *Folder) keepIfEdited(name string) (path string, err error) {
	content, err := os.ReadFile(f.Path(name))
	if err != nil || Hash(content) == f.owned[name] {
		return "", err
	}
	kept := editedDir + Hash(content)[:8] + "-" + name
	return f.Path(kept), f.write(kept, content)
}

// draft does all that needs space on the disk. Its last step makes the commit final.
func (f *Folder) draft(files []File, j journal) error {
	encoded, err := json.Marshal(j)
	if err != nil {
		return err
	}
	// Flushes that are asked for together share one write of the file system's journal.
	var group errgroup.Group
	for i, file := range append(slices.Clip(files), File{journalFile, encoded}) {
		group.Go(func() error {
			err := errors.Join(os.MkdirAll(filepath.Dir(f.Path(file.Name)), 0o777), f.write(drafted(i), file.Content))
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				return fmt.Errorf("writing to %s: %w", f.dir, cause.Err)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return f.rename(drafted(len(files)), journalFile)
}

func (f *Folder) apply(j journal) error {
	if f.exists(drafted(0)) {
		for _, name := range j.Remove {
			if err := f.remove(name); err != nil {
				return err
			}
		}
	}
	for i, file := range j.Files {
		if !f.exists(drafted(i)) {
			continue
		}
		if i > 0 && isVisible(file.Name) && f.exists(file.Name) {
			return fmt.Errorf("%s: %w", f.Path(file.Name), ErrForeign)
		}
		if err := f.rename(drafted(i), file.Name); err != nil {
			return err
		}
	}
	if err := f.rename(journalFile, ledgerFile); err != nil {
		return err
	}
	f.own(j)
	return os.RemoveAll(f.Path(draftDir))
}

func (f *Folder) own(j journal) {
	clear(f.owned)
	for _, file := range j.Files {
		f.Claim(file.Name, file.SHA256)
	}
}

func (f *Folder) write(name string, content []byte) error {
	if err := errors.Join(f.before(), os.MkdirAll(filepath.Dir(f.Path(name)), 0o777)); err != nil {
		return err
	}
	file, err := os.Create(f.Path(name))
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (f *Folder) rename(from, to string) error {
	if err := errors.Join(f.before(), os.MkdirAll(filepath.Dir(f.Path(to)), 0o777)); err != nil {
		return err
	}
	return os.Rename(f.Path(from), f.Path(to))
}

func (f *Folder) remove(name string) error {
	if err := f.before(); err != nil || !f.exists(name) {
		return err
	}
	return os.Remove(f.Path(name))
}
