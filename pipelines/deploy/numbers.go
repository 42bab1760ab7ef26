package deploy

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

// filler computes columns of numbers, from each row's first rule and some further inputs. NaN leaves a cell empty.
type filler struct {
	inputs  []dataset.Input
	columns []string
	fill    func(rules []int32, inputs []dataset.Cells) ([][]float64, error)
}

// writeNumbers adds doses or effects. The rules read the inputs that it is given.
func (a *application) writeNumbers(ctx context.Context, units *dataset.Stream, w io.Writer, format dataset.Format, inputs []dataset.Input) (*Applied, error) {
	newFiller := a.effects
	if a.dose {
		newFiller = a.doses
	}
	f, err := newFiller()
	if err != nil {
		return nil, err
	}
	outputs, sums, counts := make([]dataset.Output, len(f.columns)), make([]float64, len(f.columns)), make([]int64, len(f.columns))
	for j, name := range f.columns {
		outputs[j].Name = name
	}
	var rows int64
	notices, err := units.Extend(ctx, w, format, slices.Concat(inputs, f.inputs), outputs, func(b dataset.Batch) (cells []dataset.Cells, _ error) {
		rules, rest, err := a.firstRules(b)
		if err != nil {
			return nil, err
		}
		columns, err := f.fill(rules, rest)
		codes := make([]uint16, b.Rows)
		for j, numbers := range columns {
			for row, x := range numbers {
				if codes[row] = uint16(row); !math.IsNaN(x) {
					sums[j], counts[j] = sums[j]+x, counts[j]+1
				}
			}
			cells = append(cells, dataset.Cells{Codes: codes, Numbers: numbers})
		}
		rows += int64(b.Rows)
		return cells, err
	})
	if err != nil {
		return nil, err
	}
	applied := a.summary()
	applied.Rows, applied.Unmatched, applied.Notices, applied.Means = rows, rows-slices.Min(counts), notices, map[string]float64{}
	for j, name := range f.columns {
		if counts[j] > 0 {
			applied.Means[name] = sums[j] / float64(counts[j])
		}
	}
	return applied, nil
}

// doses reads the dose that each unit would have got only if some rule shifts it.
func (a *application) doses() (filler, error) {
	f, doses := filler{columns: []string{a.Action}}, make([]*estimate.Dose, len(a.rules))
	for i, rule := range a.rules {
		if x, ok := config.Choice(rule.Choose).Number(); ok {
			doses[i] = estimate.SetDose(x)
		} else if rule.Shift != nil {
			doses[i], f.inputs = plan.DoseOf(*rule.Shift), []dataset.Input{{Name: a.Action, Numeric: true}}
		} else {
			return f, fmt.Errorf("rule %d chooses no dose", i+1)
		}
	}
	f.fill = func(rules []int32, inputs []dataset.Cells) ([][]float64, error) {
		chosen := slices.Repeat([]float64{math.NaN()}, len(rules))
		for row, rule := range rules {
			if len(inputs) > 0 {
				chosen[row] = inputs[0].Numbers[inputs[0].Codes[row]]
			}
			if int(rule) == len(doses) {
				chosen[row] = math.NaN()
			} else if x := doses[rule].Of(chosen[row]); x != chosen[row] {
				chosen[row] = toDigits(x, 14) // so that 10% off 11 is 9.9
			}
		}
		return [][]float64{chosen}, nil
	}
	return f, nil
}

func toDigits(x float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return short
}
