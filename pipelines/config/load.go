package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dopag/dopag/internal/storage"
)

const (
	maxFileSize = 32 << 20
	// sectionDepth makes `discovery: {alpha: 0.05}` replace one key of the section and keep the others.
	sectionDepth = 2
)

// File is a job file.
type File struct {
	Path string // as it was given
	// Jobs has the entries of `jobs:`, each over the shared keys, or else the file's one job.
	// plan.Expand turns their globs and segments into further jobs.
	Jobs []Job
	// Reference loads the same jobs again, in any process.
	Reference Reference
}

// document is the top level of a job file. Parameters and Jobs are read from the tree, and are here for their keys.
type document struct {
	Job
	Format     int      `json:"format"`
	Parameters struct{} `json:"parameters"`
	Jobs       struct{} `json:"jobs"`
}

// Load reads a job file. Every error is an [*Error].
func Load(path string, o Overrides) (*File, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(text, path, o)
}

func readFile(path string) ([]byte, error) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	switch {
	case err != nil:
		return nil, &Error{File: path, Message: "cannot read the file: " + err.Error()}
	case len(text) > maxFileSize:
		return nil, &Error{File: path, Message: fmt.Sprintf("a job file holds at most %d MB; if this is data, `dopag init` writes a job for it", maxFileSize>>20)}
	}
	return text, nil
}

// Parse reads the text of the job file at path. Every error is an [*Error].
func Parse(text []byte, path string, o Overrides) (*File, error) {
	s := &source{file: path, origins: map[*yaml.Node]string{}}
	root, err := s.parse(text)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, s.errorf(root, nil, "not a job, which has keys such as `data:` and `queries:`; if this is data, `dopag init` writes a job for it")
	}
	if err := s.checkFormat(valueOf(root, "format")); err != nil {
		return nil, err
	}
	parameters, err := s.substitute(root, o.Parameters)
	if err != nil {
		return nil, err
	}
	shared := without(root, "format", "parameters", "jobs")
	// This finds the faults in shared keys that every job replaces, too.
	if err := s.decode(shared, nil, reflect.ValueOf(&document{}).Elem()); err != nil {
		return nil, err
	}
	listed := []*yaml.Node{{Kind: yaml.MappingNode}}
	list := valueOf(root, "jobs")
	if list != nil {
		if listed = list.Content; list.Kind != yaml.SequenceNode || len(listed) == 0 {
			return nil, s.errorf(list, At("jobs"), "want a list of one or more jobs, with a dash before each")
		}
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, &Error{File: path, Message: err.Error()}
	}
	f, base := &File{Path: path}, Default()
	if f.Reference, err = refer(filepath.Join(dir, filepath.Base(path)), text, o); err != nil {
		return nil, err
	}
	if o.OwnData || o.Data != "" {
		base.Data.Path = StandardInput
	}
	names := map[string]bool{}
	var by []string
	for i, entry := range listed {
		job, err := s.job(overlay(shared, entry, sectionDepth), base, o)
		if err != nil {
			return nil, err
		}
		if err := job.checkAddresses(); err != nil {
			return nil, err
		}
		if job.resolvePaths(cmp.Or(o.Folder, dir)); o.Data != "" {
			job.Data.Path, job.Data.Paths = o.Data, nil
		}
		if len(parameters) > 0 {
			job.Parameters = parameters
		}
		switch {
		case list == nil && job.Name != "":
			return nil, job.Errorf(At("name"), "only the entries of `jobs:` have names; remove it")
		case list != nil && job.Name == "":
			job.Name = "job-" + strconv.Itoa(i+1)
		}
		if names[job.Name] {
			return nil, job.Errorf(At("name"), "two jobs are named %q; give each its own name", job.Name)
		}
		if err := job.Check(); err != nil {
			return nil, err
		}
		names[job.Name], f.Jobs, by = true, append(f.Jobs, job), append(by, job.By...)
	}
	by = slices.Compact(slices.Sorted(slices.Values(by)))
	for i := range f.Jobs {
		f.Jobs[i].Output.By = by
	}
	return f, nil
}

// Complete layers flags and variables over a job that was built in Go, and adds the knowledge in
// a file, if one is named: Tetrad's, or YAML that has a `knowledge:` section or is one.
func Complete(job Job, knowledgeFile string, o Overrides) (Job, error) {
	s := &source{file: knowledgeFile, origins: map[*yaml.Node]string{}}
	root := &yaml.Node{Kind: yaml.MappingNode}
	job.Knowledge.File = cmp.Or(knowledgeFile, job.Knowledge.File)
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(knowledgeFile))) {
		text, err := readFile(knowledgeFile)
		if err != nil {
			return Job{}, err
		}
		top, err := s.parse(text)
		if err != nil {
			return Job{}, err
		}
		root, job.Knowledge.File = mapping("knowledge", cmp.Or(valueOf(top, "knowledge"), top)), ""
	}
	job, err := s.job(root, job, o)
	if err != nil {
		return Job{}, err
	}
	if file := job.Knowledge.File; len(root.Content) > 0 && file != "" && !filepath.IsAbs(file) {
		job.Knowledge.File = filepath.Join(filepath.Dir(knowledgeFile), file)
	}
	return job, job.Check()
}

func (s *source) checkFormat(node *yaml.Node) error {
	if node == nil {
		return nil
	}
	var format int
	if err := s.decode(node, At("format"), reflect.ValueOf(&format).Elem()); err != nil {
		return err
	}
	switch {
	case format > Format:
		return s.errorf(node, nil, "the job has format %d and this release reads up to %d; upgrade dopag", format, Format)
	case format < 1:
		return s.want(node, At("format"), strconv.Itoa(Format))
	}
	return nil
}

// job decodes root and the overrides over job.
func (s *source) job(root *yaml.Node, job Job, o Overrides) (Job, error) {
	// Decoding first keeps a flag from hiding a fault in the file.
	if err := s.decode(root, nil, reflect.ValueOf(&job).Elem()); err != nil {
		return Job{}, err
	}
	top, err := s.layer(o)
	if err != nil {
		return Job{}, err
	}
	if err := s.decode(top, nil, reflect.ValueOf(&job).Elem()); err != nil {
		return Job{}, err
	}
	job.source = &source{s.file, overlay(root, top, sectionDepth), s.origins}
	job.nameAnswers()
	return job, nil
}

func (j *Job) resolvePaths(dir string) {
	for _, path := range j.paths() {
		piped := *path == StandardInput && (path == &j.Data.Path || slices.Contains(j.Data.Paths, *path))
		if *path != "" && !storage.IsAbs(*path) && !piped {
			*path = filepath.Join(dir, *path)
		}
	}
}

// nameAnswers names queries and policies after what they ask, so that a name survives a change of order.
func (j *Job) nameAnswers() {
	taken := map[string]bool{}
	for _, name := range j.answerNames() {
		taken[name] = true
	}
	fresh := func(stem string) string {
		name := stem
		for n := 2; taken[name]; n++ {
			name = stem + "-" + strconv.Itoa(n)
		}
		taken[name] = true
		return name
	}
	for i, q := range j.Queries {
		if q.Name == "" {
			stem := strings.Join(q.Do, "+") + "-on-" + strings.Join(q.Outcome, "+")
			if q.Per != "" {
				stem += "-per-" + q.Per
			}
			if len(q.Do) == 0 {
				stem = "drivers-of-" + strings.Join(q.Outcome, "+")
			}
			if len(q.Given) > 0 {
				stem += "-given-" + strings.Join(q.Given, "+")
			}
			for _, name := range slices.Sorted(maps.Keys(q.Among)) {
				stem += "-among-" + name + "=" + q.Among[name]
			}
			j.Queries[i].Name = fresh(stem)
		}
	}
	for i, p := range j.Policies {
		if p.Name == "" {
			j.Policies[i].Name = fresh(p.Action + "-for-" + p.Outcome)
		}
	}
}

func without(node *yaml.Node, names ...string) *yaml.Node {
	rest := *node
	rest.Content = nil
	for key, value := range entries(node) {
		if !slices.Contains(names, key.Value) {
			rest.Content = append(rest.Content, key, value)
		}
	}
	return &rest
}
