// Package cluster runs the steps of package batch on Temporal.
//
// A run is a workflow. It surveys the job file, hands the jobs that are not current to
// child workflows, a shard each, and writes the summary. A job is one activity, unless its
// half-samples prove slow: then they become blocks, and a last activity completes it.
//
// Temporal sees what the user typed, and numbers that stand for jobs. All that comes from
// the data, job names and error messages included, stays in a [workspace] in the output folder.
package cluster

import (
	"time"

	"github.com/dopag/dopag/pipelines/batch"
)

// Order is a request for the cluster. Its paths are absolute.
type Order struct {
	Request batch.Request `json:"request"`
	// Version is what every worker must be. If empty, it is that of the first one.
	Version string `json:"version,omitempty"`
	Pace    Pace   `json:"pace"`
}

// Pace says how a run is cut up and watched. It changes no result.
type Pace struct {
	Block     time.Duration `json:"block"`     // how long a block of half-samples should take
	Heartbeat time.Duration `json:"heartbeat"` // the silence after which a unit goes to another worker
}

// A runID names a run to a worker.
type runID struct {
	Out     string `json:"out"`
	Run     string `json:"run"`
	Version string `json:"version"`
}

// A span is the numbers from From up to, but not including, To.
type span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// cut returns s in pieces of at most size.
func (s span) cut(size int) (pieces []span) {
	for from := s.From; from < s.To; from += size {
		pieces = append(pieces, span{from, min(from+size, s.To)})
	}
	return pieces
}

// A unit is one activity's share of a job.
type unit struct {
	Run runID `json:"run"`
	Job int   `json:"job"` // its place among the pending jobs
	// MaxBlocks is for starting a job, Block for computing a block, and Split for completing.
	MaxBlocks int   `json:"max_blocks,omitempty"`
	Block     span  `json:"block,omitzero"`
	Split     split `json:"split,omitzero"`
}

// A split is the half-samples that starting a job left to do. It is zero if the job is over.
type split struct {
	Rest span `json:"rest"`
	Size int  `json:"size"`
}

func (s split) blocks() []span { return s.Rest.cut(s.Size) }

// A surveyed run has so many jobs to compute.
type surveyed struct {
	Version string `json:"version"`
	Pending int    `json:"pending"`
}

// A tally counts a run's jobs.
type tally struct {
	Jobs   int `json:"jobs"`
	Failed int `json:"failed"`
	Gated  int `json:"gated"`
}

// The names of the workflows and activities.
const (
	runWorkflow   = "dopag.Run"
	shardWorkflow = "dopag.Shard"
	nightWorkflow = "dopag.Night"

	surveyActivity    = "dopag.Survey"
	startActivity     = "dopag.StartJob"
	blockActivity     = "dopag.Block"
	completeActivity  = "dopag.CompleteJob"
	summariseActivity = "dopag.Summarise"
)

// The types of error that end a run at once.
const (
	misconfigured = "Misconfigured"
	stopped       = "Stopped"
)

// workflowID makes Temporal refuse a second run on a folder.
func workflowID(out string) string { return "dopag:" + out }
