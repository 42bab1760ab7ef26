package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dopag/dopag/pipelines/result"
)

// Line is how one query, or one policy's lift, fared on the samples of one size.
type Line struct {
	Name string `json:"name"`
	// Identifiable says whether unlimited rows would give a formula.
	Identifiable bool  `json:"identifiable"`
	Rows         int64 `json:"rows"`
	Samples      int   `json:"samples"`
	// Identified and Uncertain are the shares of the samples with that status.
	Identified float64 `json:"identified"`
	Uncertain  float64 `json:"uncertain"`
	// Error and Worst are the median and the maximum, over identified answers,
	// of an answer's largest distance from the exact value. They are nil if there were none.
	Error *float64 `json:"error"`
	Worst *float64 `json:"worst"`
	// Coverage is the share of intervals that hold the exact value, whatever the
	// status, and Width their median width. They are nil without resamples.
	Coverage *float64 `json:"coverage"`
	Width    *float64 `json:"width"`
}

// reading is one number of an answer, beside its exact value.
type reading struct {
	result.Value
	exact float64
}

// rounding keeps an interval that ends at the exact value from missing it.
const rounding = 1e-9

type tally struct {
	samples, identified, uncertain, covered int
	errors, widths                          []float64
}

func (t *tally) add(status result.Status, readings []reading) {
	var errors []float64
	for _, r := range readings {
		if r.Estimate != nil {
			errors = append(errors, math.Abs(*r.Estimate-r.exact))
		}
		if r.Interval != nil {
			low, high := r.Interval[0], r.Interval[1]
			t.widths = append(t.widths, high-low)
			if low-rounding <= r.exact && r.exact <= high+rounding {
				t.covered++
			}
		}
	}
	t.samples++
	switch status {
	case result.Uncertain:
		t.uncertain++
	case result.Identified:
		t.identified++
		if errors != nil {
			t.errors = append(t.errors, slices.Max(errors))
		}
	}
}

func (t *tally) line(of target, rows int64) Line {
	l := Line{
		Name: of.name, Identifiable: of.identifiable, Rows: rows, Samples: t.samples,
		Identified: float64(t.identified) / float64(t.samples), Uncertain: float64(t.uncertain) / float64(t.samples),
	}
	if t.errors != nil {
		l.Error, l.Worst = new(median(t.errors)), new(slices.Max(t.errors))
	}
	if t.widths != nil {
		l.Coverage, l.Width = new(float64(t.covered)/float64(len(t.widths))), new(median(t.widths))
	}
	return l
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return stat.Quantile(0.5, stat.Empirical, xs, nil)
}
