package batch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// The files in testdata/format1* stand for what users have stored. Never write them again: add a folder for a new format.
const storedRun = "testdata/format1/results"

// lost returns the first value of a JSON tree that another tree lacks.
func lost(path string, stored, opened any) string {
	switch stored := stored.(type) {
	case map[string]any:
		others, _ := opened.(map[string]any)
		for key, value := range stored {
			if where := lost(path+"."+key, value, others[key]); where != "" {
				return where
			}
		}
	case []any:
		others, _ := opened.([]any)
		if len(others) != len(stored) {
			return path
		}
		for i, value := range stored {
			if where := lost(fmt.Sprint(path, ".", i), value, others[i]); where != "" {
				return where
			}
		}
	default:
		if stored != opened {
			return path
		}
	}
	return ""
}

func TestStoredFilesOpenWhole(t *testing.T) {
	opensWhole(t, "testdata/format1", 0, "Region=north")
	opensWhole(t, "testdata/format1-28b1296", 0, "logged")
	opensWhole(t, "testdata/format1-28b1296", 1, "instrument")
}

// opensWhole checks one entry of a folder's job file, and the results that it left under a name.
func opensWhole(t *testing.T, folder string, entry int, name string) {
	run := folder + "/results"
	stored := run + "/" + name
	s := &site{TB: t}
	tree := func(path string) (parsed map[string]any) {
		s.must(json.Unmarshal([]byte(s.read(path)), &parsed))
		return parsed
	}
	r, err := ReadResult(stored)
	s.must(err)
	m, err := manifest.Read(stored)
	s.must(err)
	summary, err := readSummary(run)
	s.must(err)
	for path, opened := range map[string]any{stored + "/result.json": r, stored + "/manifest.json": m, run + "/summary.json": summary} {
		if where := lost("", tree(path), throughJSON(s, opened)); where != "" {
			t.Errorf("%s loses %s", path, where)
		}
	}
	if err := resultSchema(t).Validate(tree(stored + "/result.json")); err != nil {
		t.Error(err)
	}

	// The job file still means what the manifest says that it meant.
	file, err := config.Load(folder+"/job.yaml", config.Overrides{})
	s.must(err)
	job := file.Jobs[entry].WithInputs(func(path string) string { return "/nightly/" + filepath.Base(path) })
	job.Name, job.Label, job.Segment = m.Job.Name, m.Job.Label, m.Job.Segment
	job.Discovery.Budget = m.Job.Discovery.Budget // the file leaves it to the default, which is each release's own
	if where := lost("", tree(stored + "/manifest.json")["job"], throughJSON[any](s, job)); where != "" {
		t.Errorf("the job file loses %s", where)
	}
}

func TestAStoredRunIsTheBaselineOfTheNext(t *testing.T) {
	s := newSite(t, byRegion)
	s.must(os.CopyFS(s.path("out"), os.DirFS(storedRun)))
	if north := s.run(Ran, Ran).Jobs[0]; north.Changes == nil || north.Changes.Count == 0 || len(north.Kept) > 0 {
		t.Errorf("got %+v", north)
	}
}
