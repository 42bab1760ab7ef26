package batch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// A mark is a file which says that the results beside it are not those of the latest run. A folder has at most one.
// Its name is the message, since a full disk may have room for no more.
type mark string

const (
	markUnfinished mark = "DOPAG_UNFINISHED.txt"
	markFailed     mark = "DOPAG_FAILED.txt"
	markLeftover   mark = "DOPAG_LEFTOVER.txt"
)

// markOf returns the mark in dir, or "", and what it says.
func markOf(dir string) (mark, string) {
	for _, m := range []mark{markFailed, markUnfinished, markLeftover} {
		if path := filepath.Join(dir, string(m)); exists(path) {
			text, _ := os.ReadFile(path)
			if reason := strings.TrimSpace(string(text)); reason != "" {
				return m, reason
			}
			return m, "The results here are not the latest run's: it left " + string(m) + " empty, as happens when the disk is full."
		}
	}
	return "", ""
}

// put marks dir, if it holds results. What prevents that will fail the run too, or has done so.
func (m mark) put(dir, reason string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	if old, _ := markOf(dir); old != "" {
		_ = root.Rename(string(old), string(m)) // this needs no space
	} else if _, ok := jobFileOf(dir); !ok {
		return
	}
	_ = root.WriteFile(string(m), []byte(reason+"\n"), 0o666)
}

func markFailure(dir, cause string) {
	markFailed.put(dir, "The run of "+moment(now())+" failed, so results here may be those of an earlier run: "+cause)
}

func unmark(dir string) {
	if m, _ := markOf(dir); m != "" {
		_ = os.Remove(filepath.Join(dir, string(m))) // a mark that stays errs on the safe side
	}
}

func moment(t time.Time) string { return t.Format("2006-01-02 15:04 MST") }

// jobFileOf returns the job file of the run, single or batch, that dir holds.
func jobFileOf(dir string) (config.Reference, bool) {
	if s, err := readSummary(dir); err == nil {
		return s.JobFile, true
	}
	if m, err := manifest.Read(dir); err == nil {
		return m.JobFile, true
	}
	return config.Reference{}, false
}

// Abandon marks the output as failed, for a run that err stopped before any job began.
// It leaves alone the folder of another job file, and one that another run is writing to.
func (q Request) Abandon(err error) {
	if errors.Is(err, store.ErrBusy) || errors.Is(err, errOtherKind) {
		return
	}
	if file, ok := jobFileOf(q.Out); ok && filepath.Base(file.Path) == filepath.Base(q.File.Path) {
		markFailure(q.Out, err.Error())
	}
}

// Staleness says why the results at path, a run's folder or its result.json, are not all those of the latest run there.
// It is empty if they are.
func Staleness(path string) string {
	if filepath.Base(path) == ResultName {
		path = filepath.Dir(path)
	}
	_, reason := markOf(path)
	return reason
}
