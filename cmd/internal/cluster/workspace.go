package cluster

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

// A workspace is the folder through which the workers and the client of one run pass all that comes from the data.
// Only the survey creates it, so an attempt that outlives its run leaves nothing behind.
type workspace string

func workspaces(out string) string { return filepath.Join(out, ".dopag", "cluster") }

func (t runID) workspace() workspace { return workspace(filepath.Join(workspaces(t.Out), t.Run)) }

// What a workspace holds. The work goes when the summary is there.
const (
	summaryFile = "summary.json" // a [batch.Summary], which a lone job has nowhere else
	faultFile   = "fault.json"   // the message of the error that ended the run
	workDir     = "work"
	jobListFile = workDir + "/jobs.json"
	outcomesDir = workDir + "/outcomes" // a [batch.Outcome] for each pending job that is over
	progressDir = workDir + "/progress" // a [discovery.Progress] for each that has run for a while
	blocksDir   = workDir + "/blocks"   // a folder of [block] for each that was split
)

func of(dir string, job int) string { return path.Join(dir, strconv.Itoa(job)) }

const spanFormat = "%d-%d"

func blockFile(job int, s span) string {
	return path.Join(of(blocksDir, job), fmt.Sprintf(spanFormat, s.From, s.To))
}

// A jobList is what the survey found.
type jobList struct {
	Request batch.Request
	Version string
	Pace    Pace
	Started time.Time
	Entries []config.Job // of the job file, which may be edited while the run lasts
	Items   []item
	Pending []int // the items that are not current
}

// An item is a job, as what expanding changed in an entry.
type item struct {
	Entry   int
	Name    string
	Label   string
	Data    string
	Segment map[string]string `json:",omitzero"`

	Fingerprint string
	Computed    time.Time      `json:",omitzero"` // when the result that its folder held was
	Current     *batch.Outcome `json:",omitzero"`
}

func (d *jobList) job(it item) config.Job {
	job := d.Entries[it.Entry]
	job.Name, job.Label, job.Data.Path, job.Segment = it.Name, it.Label, it.Data, it.Segment
	return job
}

func (d *jobList) pending(job int) item { return d.Items[d.Pending[job]] }

// A block is consecutive replicates.
type block struct {
	Replicates []pipelines.Replicate
	Took       time.Duration
}

// in calls do with the workspace as a root, which no link can leave.
func (d workspace) in(do func(*os.Root) error) error {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

// put replaces a file in one step.
func put[V any](d workspace, name string, value V) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.in(func(root *os.Root) error {
		draft := "draft-" + rand.Text()
		file, err := root.Create(draft)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			err = root.Rename(draft, name)
		}
		if err != nil {
			_ = root.Remove(draft) // or else it goes with the workspace
		}
		return err
	})
}

func get[V any](d workspace, name string) (value V, err error) {
	err = d.in(func(root *os.Root) error {
		content, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return json.Unmarshal(content, &value)
	})
	return value, err
}

func (d workspace) has(name string) bool {
	return d.in(func(root *os.Root) error { _, err := root.Stat(name); return err }) == nil
}

// list returns the names in a folder, or none if it cannot be read.
func (d workspace) list(dir string) (names []string) {
	_ = d.in(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), dir)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return err
	})
	return names
}

// mkdir creates folders in order, but not their parents.
func (d workspace) mkdir(dirs ...string) error {
	return d.in(func(root *os.Root) error {
		for _, dir := range dirs {
			if err := root.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
}

// discard removes what is no longer needed. The next run removes whatever stays.
func (d workspace) discard(name string) {
	_ = d.in(func(root *os.Root) error { return root.RemoveAll(name) })
}
