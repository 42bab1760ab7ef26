package estimate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// outcome is a [Utility] read off the rows of a frame.
type outcome struct {
	key string // the same for utilities that differ only in their costs
	// of returns the utility of a row before costs, or NaN if the outcome is missing.
	of       func(frameRow int32) float64
	cost     []float64
	measured bool     // it is a number, and not the worth of a level
	gross    Interval // what it can be before costs
	variance float64
	// surprise is how far from the others the outcome of one more row may be expected to lie.
	surprise float64
	// unexplained is the share of the variance that the covariates and the arm leave, once the nuisances have seen y.
	unexplained *float64
	// rest is set for the commonest event, whose chance is what these others leave.
	rest []*outcome
}

func (y *outcome) costOf(levels []dataset.Level) float64 {
	if y.cost == nil {
		return 0
	}
	return y.cost[levels[0]]
}

// residual returns the variance and the surprise that are left given the covariates and the arm.
// One more row can have any level, however well the others were predicted.
func (y *outcome) residual() (variance, surprise float64) {
	if !y.measured || y.unexplained == nil {
		return y.variance, y.surprise
	}
	return y.variance * *y.unexplained, y.surprise * math.Sqrt(*y.unexplained)
}

// possible returns what the utility can be after costs.
func (y *outcome) possible() Interval {
	if y.cost == nil {
		return y.gross
	}
	return y.gross.minus(Interval{slices.Min(y.cost), slices.Max(y.cost)})
}

func (f *AdjustmentFit) outcomeOf(u *Utility) (*outcome, error) {
	if y, done := f.outcomes[u]; done {
		return y, nil
	}
	if u == nil {
		return nil, errors.New("a term has no utility")
	}
	columns, treatments := frameColumns(f.frame, f.Of.Outcome), frameColumns(f.frame, f.Of.Do)
	var y *outcome
	switch c := columns[0]; {
	case u.Cost != nil && (len(treatments) != 1 || len(u.Cost) != len(treatments[0].Labels)):
		return nil, errors.New("costs need one treatment, and one cost for each of its levels")
	case u.Event != nil && len(u.Event) == len(columns):
		y = eventOutcome(columns, u.Event)
		if f.Nuisance == Learned {
			y.rest = f.otherEvents(columns, u.Event)
		}
	case u.Event != nil || len(columns) != 1:
		return nil, errors.New("an event needs a level of each outcome, and any other utility needs one outcome")
	case u.Worth != nil && len(u.Worth) == len(c.Labels):
		y = worthOutcome(c, u.Worth)
	case u.Worth != nil:
		return nil, fmt.Errorf("there are %d utilities for the %d levels of %q", len(u.Worth), len(c.Labels), c.Name)
	case c.Numbers == nil:
		return nil, fmt.Errorf("%q has no numbers to take the mean of", c.Name)
	default:
		y = &outcome{key: "number", measured: true, of: func(row int32) float64 { return c.Numbers[row] }}
	}
	y.cost, f.outcomes[u] = u.Cost, y
	f.describe(y)
	return y, nil
}

func eventOutcome(columns []*dataset.FrameColumn, event []dataset.Level) *outcome {
	return &outcome{key: fmt.Sprint("event", event), gross: anyProbability, of: func(row int32) float64 {
		all := true
		for j, c := range columns {
			if c.Codes[row] == dataset.Missing {
				return math.NaN()
			}
			all = all && c.Codes[row] == event[j]
		}
		return indicator(all)
	}}
}

func worthOutcome(c *dataset.FrameColumn, worth []float64) *outcome {
	return &outcome{key: fmt.Sprint("worth", worth), gross: Interval{slices.Min(worth), slices.Max(worth)}, of: func(row int32) float64 {
		if c.Codes[row] == dataset.Missing {
			return math.NaN()
		}
		return worth[c.Codes[row]]
	}}
}

// otherEvents returns nil unless the event is the commonest. Modelling that one by the rest makes the chances sum to 1.
func (f *AdjustmentFit) otherEvents(columns []*dataset.FrameColumn, event []dataset.Level) []*outcome {
	events := newCombinations(columns, f.index)
	sizes := events.sums(f.recordedCopies())
	if len(sizes) == 0 || !slices.Equal(events.levels[slices.Index(sizes, slices.Max(sizes))], event) {
		return nil
	}
	var others []*outcome
	for i, size := range sizes {
		if size > 0 && !slices.Equal(events.levels[i], event) {
			others = append(others, eventOutcome(columns, events.levels[i]))
		}
	}
	return others
}

// describe sets the spread of y. A number can be anything from the least to the greatest that the rows show.
// Its surprise is that of an event scaled alike: twice the standard deviation, or more if its tails are long.
func (f *AdjustmentFit) describe(y *outcome) {
	var mass, mean, squares, cubes float64
	seen := Interval{math.Inf(1), math.Inf(-1)}
	for row, at := range f.index {
		if v := y.of(at); !math.IsNaN(v) {
			mass, mean, seen = mass+f.all.mass[row], mean+float64(f.all.mass[row]*v), seen.Hull(Interval{v, v})
		}
	}
	for row, at := range f.index {
		if d := math.Abs(y.of(at) - mean/mass); d > 0 {
			squares += float64(f.all.mass[row] * d * d)
			cubes += float64(f.all.mass[row] * d * d * d)
		}
	}
	if y.measured && mass > 0 {
		y.gross = seen
	}
	if y.surprise = y.gross.Width(); squares > 0 {
		if y.variance = squares / mass; y.measured {
			y.surprise = min(y.surprise, max(2*math.Sqrt(y.variance), cubes/squares))
		}
	}
}

// choices is a [Policy] read off the scored rows.
type choices struct {
	rule    []int32     // of each row
	chances [][]float64 // by rule and action; nil for rows that meet no rule
	chosen  []bool      // by action: whether any rule gives it a chance
}

func (f *AdjustmentFit) choicesOf(p *Policy) (*choices, error) {
	if c, done := f.choices[p]; done {
		return c, nil
	}
	if q := p.Query(); q.Do != f.Of.Do || !q.Given.SubsetOf(f.Variables()) {
		return nil, errors.New("the policy's action and context are not those of the query")
	}
	c, start := &choices{rule: make([]int32, len(f.index)), chosen: make([]bool, len(f.table.Labels(p.Action)))}, 0
	policies, ends := []*Policy{p}, []int{len(f.index)}
	if p.Folds != nil {
		policies, ends = p.Folds, f.ends[:]
	}
	for fold, p := range policies {
		rules := p.Match(f.frame)
		for ; start < ends[fold]; start++ {
			c.rule[start] = int32(len(c.chances)) + rules[f.index[start]]
		}
		for _, rule := range p.Rules {
			c.chances = append(c.chances, rule.Chances())
			for action, chance := range rule.Choose {
				c.chosen[action] = c.chosen[action] || chance > 0
			}
		}
		c.chances = append(c.chances, nil)
	}
	f.choices[p] = c
	return c, nil
}
