// Package manifest defines manifest.json: what a result was computed from, by what, and when.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/batch/internal/gate"
	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	// Name is the manifest's name in a job's folder.
	Name = "manifest.json"
	// Format is the version of manifests and summaries that this release writes.
	Format  = 1
	program = "dopag"
)

// ErrNewer says that a later release wrote the file.
var ErrNewer = errors.New("a later release wrote this; upgrade dopag")

// Header starts a manifest or a batch's summary, and tells it from other programs' files of that name.
type Header struct {
	Program string   `json:"program"`
	Format  int      `json:"format"`
	Version string   `json:"version"`
	Outputs []Output `json:"outputs"` // the files that were written with this one
}

// NewHeader returns the header that this release writes.
func NewHeader(version string) Header { return Header{program, Format, version, []Output{}} }

// Output is a file beside the manifest.
type Output struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Manifest is the whole of manifest.json.
type Manifest struct {
	Header
	Fingerprint string     `json:"fingerprint"`
	Seed        uint64     `json:"seed"`
	Job         config.Job `json:"job"`
	Inputs      []Input    `json:"inputs"`
	// ActionTypes has the type of each action's column in a typed log, for `apply` to write the same.
	ActionTypes map[string]dataset.StoredType `json:"action_types,omitempty"`

	Folder   string           `json:"folder"` // where it was written
	JobFile  config.Reference `json:"job_file,omitzero"`
	Platform string           `json:"platform"`
	Workers  int              `json:"workers"`
	Started  time.Time        `json:"started"`
	Finished time.Time        `json:"finished"`
	Seconds  Timings          `json:"seconds"`

	Rows     int64    `json:"rows"`
	Answers  []Answer `json:"answers"`
	Warnings int      `json:"warnings,omitempty"` // the result's notices, and its conflicts with the knowledge
	// FirstWarnings are the messages of the first of them.
	FirstWarnings []string       `json:"first_warnings,omitempty"`
	Gates         []gate.Verdict `json:"gates,omitempty"`
	Baseline      string         `json:"baseline,omitempty"` // the hash of the result that this one was compared with
	// Changes are the first differences from the baseline, and nil without one.
	Changes *Changes `json:"changes,omitempty"`
}

// Timings are the seconds that a job's stages took.
type Timings struct {
	Load    float64 `json:"load"`
	Analyse float64 `json:"analyse"`
	Render  float64 `json:"render"`
}

// Answer is the status of a query or policy.
type Answer struct {
	Name   string        `json:"name"`
	Status result.Status `json:"status"`
	Basis  string        `json:"basis,omitempty"` // what its formula rests on
}

// Changes is a difference in brief.
type Changes struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

// Fingerprint is equal for two runs only if they must give the same result. It is empty if an input has no hash.
func Fingerprint(version string, job config.Job, inputs []Input) (string, error) {
	for _, input := range inputs {
		if input.Digest() == "" {
			return "", nil
		}
	}
	encoded, err := json.Marshal(Manifest{Header: Header{Version: version}, Job: job, Inputs: inputs})
	return store.Hash(encoded), err
}

// Read reads the manifest in dir, as this or any earlier release wrote it.
func Read(dir string) (*Manifest, error) {
	var m Manifest
	if _, err := Decode(filepath.Join(dir, Name), &m); err != nil {
		return nil, err
	}
	return &m, nil
}

// Decode reads a file that starts with a [Header] into document, and returns the file's hash.
func Decode[D any](path string, document *D) (hash string, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var h struct {
		Program string
		Format  int
	}
	switch err := json.Unmarshal(content, &h); {
	case err != nil || h.Program != program || h.Format < 1:
		return "", fmt.Errorf("%s is damaged, or dopag did not write it", path)
	case h.Format > Format:
		return "", fmt.Errorf("%s has format %d: %w", path, h.Format, ErrNewer)
	}
	if err := json.Unmarshal(content, document); err != nil {
		return "", fmt.Errorf("%s is damaged: %w", path, err)
	}
	return store.Hash(content), nil
}

// Encode returns the bytes of a manifest or a summary.
func Encode[D any](document *D) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return out.Bytes(), err
}

// HashOf returns the hash that the output name was written with, or "".
func (h Header) HashOf(name string) string {
	for _, output := range h.Outputs {
		if output.Name == name {
			return output.SHA256
		}
	}
	return ""
}

// Damage describes each output in dir that is not as it was written.
func (h Header) Damage(dir string) (faults []string) {
	for _, output := range h.Outputs {
		switch content, err := os.ReadFile(filepath.Join(dir, filepath.Base(output.Name))); {
		case errors.Is(err, os.ErrNotExist):
			faults = append(faults, output.Name+" is missing")
		case err != nil:
			faults = append(faults, err.Error())
		case store.Hash(content) != output.SHA256:
			faults = append(faults, output.Name+" has changed since it was written")
		}
	}
	return faults
}
