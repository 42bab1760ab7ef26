package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dopag/dopag/pipelines/batch"
)

// linger is how long a worker keeps a run's tables after its last unit.
const linger = 30 * time.Second

// A session is what a worker keeps in memory between the units of one run.
type session struct {
	*jobList
	runner *batch.Runner // it has the last table that was loaded
	users  int           // guarded by the worker

	mu   sync.Mutex
	kept []*batch.Prepared // the latest jobs that were split
}

// join returns the run's session, which must be left again.
func (w *Worker) join(t runID) (s *session, leave func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s = w.sessions[t]; s == nil {
		d, err := get[*jobList](t.workspace(), jobListFile)
		if err != nil {
			return nil, nil, fmt.Errorf("the run's working files are gone, or this worker does not mount them: %w", err)
		}
		if err := w.Roots.admit(d.Request.File.Path); err != nil {
			return nil, nil, err
		}
		// The file gives the same jobs, with line numbers for their errors.
		if file, err := d.Request.File.Load(); err == nil {
			d.Entries = file.Jobs
		}
		if w.sessions == nil {
			w.sessions = map[runID]*session{}
		}
		s = &session{jobList: d, runner: w.runner()}
		w.sessions[t] = s
	}
	s.users++
	return s, func() {
		time.AfterFunc(linger, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			if s.users--; s.users == 0 {
				delete(w.sessions, t)
			}
		})
	}, nil
}

// prepare loads a job, unless it was kept, and refuses inputs other than those that the survey saw.
func (s *session) prepare(ctx context.Context, it item) (*batch.Prepared, error) {
	if p := s.find(it.Name); p != nil {
		return p, nil
	}
	p, err := s.runner.Prepare(ctx, s.job(it))
	if err == nil && p.Fingerprint != it.Fingerprint {
		return nil, fmt.Errorf("%s, or another input of the job, has changed since the run started, or differs between machines; run again once it is complete",
			p.Plan.Job.Data.Sources()[0])
	}
	return p, err
}

func (s *session) find(name string) *batch.Prepared {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.kept, named(name)); i >= 0 {
		return s.kept[i]
	}
	return nil
}

// keep holds a job for its further blocks, with at most so many in all.
func (s *session) keep(p *batch.Prepared, most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(slices.DeleteFunc(s.kept, named(p.Plan.Job.Name)), p)
	s.kept = slices.Delete(s.kept, 0, max(0, len(s.kept)-most))
}

func named(name string) func(*batch.Prepared) bool {
	return func(p *batch.Prepared) bool { return p.Plan.Job.Name == name }
}
