package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dopag/dopag/internal/storage"
)

// page is text for people. Control characters in what it is given, which may come from a file, never reach the terminal.
type page struct{ strings.Builder }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *page) linef(format string, args ...any) {
	fmt.Fprintln(p, printable(fmt.Sprintf(format, args...)))
}

func (p *page) heading(text string) { fmt.Fprintf(p, "\n%s\n", text) }

func (p *page) table(header []string, rows ...[]string) {
	w := tabwriter.NewWriter(p, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(w, "  "+strings.Join(cells, "\t"))
	}
	_ = w.Flush() // it writes to memory
}

func (a *App) print(p *page) error {
	_, err := io.WriteString(a.Out, p.String())
	return err
}

func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// toStandardOutput reports whether the value of --out names no file.
func toStandardOutput(path string) bool { return path == "" || path == "-" }

// checkOutput refuses, before any work, an output that is one of the inputs or has no folder.
func checkOutput(path string, inputs ...string) error {
	if toStandardOutput(path) {
		return nil
	}
	if storage.InBucket(path) {
		return Usagef("--out: files are written to a disk, and not to a bucket; name a file, and copy it there afterwards")
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return Usagef("--out: there is no folder %s; create it first", filepath.Dir(path))
	}
	if out, err := os.Stat(path); err == nil {
		if out.IsDir() {
			return Usagef("--out: %s is a folder; name a file", path)
		}
		for _, input := range inputs {
			if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
				return Usagef("--out: %s is also an input; name another file", path)
			}
		}
	}
	return nil
}

// writeOutput makes the file appear whole or not at all.
func (a *App) writeOutput(path string, write func(io.Writer) error) error {
	if toStandardOutput(path) {
		return write(a.Out)
	}
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			// A device or a pipe must not be replaced.
			return writeFile(path, 0, mode, write)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	draft, discard := newDraft(filepath.Dir(path))
	defer discard()
	if err := writeFile(draft, os.O_CREATE|os.O_EXCL, mode, write); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == draft {
			cause.Path = path
		}
		return err
	}
	return os.Rename(draft, path)
}

func writeFile(path string, flag int, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, mode)
	if err != nil {
		return err
	}
	if err = write(file); err == nil && flag&os.O_CREATE != 0 {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
