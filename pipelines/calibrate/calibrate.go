// Package calibrate answers "is my sample large enough?". It runs a job on
// samples of a Bayesian network, and holds its answers against the exact ones.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

// The limits of a calibration.
const (
	maxRepeats = 10_000
	maxCells   = 250_000_000 // rows times variables, in one sample
)

// pilotRows is the size of the sample on which the job is checked before any search.
const pilotRows = 20_000

// Options say which samples to draw.
type Options struct {
	Rows    []int64 // the sizes
	Repeats int     // samples of each size
	// Hidden adds to the variables that the job's data.columns and data.exclude leave out.
	Hidden pag.Set
	// Workers changes the speed and nothing else. 0 uses every core.
	Workers int
	// Progress, if set, is called before each sample is drawn.
	Progress func(rows int64, repeat int)
}

// Check returns an error unless o is within the limits for net.
func (o Options) Check(net *bayesnet.Network) error {
	if len(o.Rows) == 0 {
		return errors.New("name at least one number of rows")
	}
	if o.Repeats < 1 || o.Repeats > maxRepeats {
		return fmt.Errorf("want from 1 to %d repeats, not %d", maxRepeats, o.Repeats)
	}
	for _, rows := range o.Rows {
		if most := int64(maxCells / net.Len()); rows < 1 || rows > most {
			return fmt.Errorf("a sample of %d variables can have from 1 to %d rows, not %d", net.Len(), most, rows)
		}
	}
	return nil
}

// Run returns a line for each size, smallest first, of each query and then of each
// policy with rules. The job's data are not read. A line depends on the job's
// seed, and not on which other sizes are asked for.
func Run(ctx context.Context, net *bayesnet.Network, job config.Job, o Options) ([]Line, error) {
	if err := o.Check(net); err != nil {
		return nil, err
	}
	if len(job.By) > 0 {
		return nil, job.Errorf(config.At("by"), "a calibration has no segments; remove `by`, or move its columns to `given`")
	}
	if i := slices.IndexFunc(job.Queries, func(q config.Query) bool { return q.Per != "" || q.Cap != nil }); i >= 0 {
		return nil, job.Errorf(config.At("queries").Item(i), "a calibration knows the truth only of plain chances and means; remove `per` and `cap`")
	}
	hidden, err := unread(net, job)
	if err != nil {
		return nil, err
	}
	numbers, err := measurementsOf(net, job)
	if err != nil {
		return nil, err
	}
	s := study{net, job, hidden.Union(o.Hidden), numbers}
	pilot, err := s.draw(pilotRows, maxRepeats)
	if err != nil {
		return nil, err
	}
	targets, err := s.targetsOf(pilot)
	if err != nil {
		return nil, err
	}
	lines := make([][]Line, len(targets))
	for _, rows := range slices.Compact(slices.Sorted(slices.Values(o.Rows))) {
		tallies, err := s.repeat(ctx, rows, targets, o)
		if err != nil {
			return nil, err
		}
		for i, t := range tallies {
			lines[i] = append(lines[i], t.line(targets[i], rows))
		}
	}
	return slices.Concat(lines...), nil
}

// unread returns the variables that the job leaves out of its table.
func unread(net *bayesnet.Network, job config.Job) (pag.Set, error) {
	hidden, err := net.Lookup(job.Data.Exclude...)
	if err != nil {
		return pag.Set{}, job.Errorf(config.At("data", "exclude"), "%v", err)
	}
	if len(job.Data.Columns) == 0 {
		return hidden, nil
	}
	columns, err := net.Lookup(job.Data.Columns...)
	if err != nil {
		return pag.Set{}, job.Errorf(config.At("data", "columns"), "%v", err)
	}
	return hidden.Union(net.DAG().All().Minus(columns)), nil
}

type study struct {
	net     *bayesnet.Network
	job     config.Job
	hidden  pag.Set
	numbers measurements
}

// draw binds the job to a sample, with resamples of its own.
func (s study) draw(rows int64, repeat int) (*plan.Plan, error) {
	rng := rand.New(rand.NewPCG(s.job.Seed, uint64(rows)*(maxRepeats+1)+uint64(repeat)))
	job := s.job
	job.Seed = rng.Uint64()
	t, err := s.net.Sample(rng, bayesnet.Sampling{Rows: rows, Hidden: s.hidden})
	if err == nil {
		t, err = s.numbers.apply(t, s.net.DAG().All().Minus(s.hidden).Nodes())
	}
	if err != nil {
		return nil, err
	}
	return plan.Bind(job, t)
}

func (s study) repeat(ctx context.Context, rows int64, targets []target, o Options) ([]tally, error) {
	tallies := make([]tally, len(targets))
	for repeat := range o.Repeats {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if o.Progress != nil {
			o.Progress(rows, repeat)
		}
		p, err := s.draw(rows, repeat)
		if err != nil {
			return nil, fmt.Errorf("sample %d of %d rows: %w", repeat+1, rows, err)
		}
		r, err := pipelines.Analyse(ctx, p, pipelines.Options{Workers: o.Workers})
		if err != nil {
			return nil, fmt.Errorf("sample %d of %d rows: %w", repeat+1, rows, err)
		}
		for i, t := range targets {
			tallies[i].add(t.read(r))
		}
	}
	return tallies, nil
}
