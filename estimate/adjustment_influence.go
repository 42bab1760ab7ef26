package estimate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/pag"
)

// side is what the rows with coefficients of one sign carry.
type side struct {
	unsupported float64
	// The typical weight of a row, times the outcome's surprise, is moved/rows.
	moved, rows float64
	// unseen is the variance that residuals miss because their own cell's mean was taken from them.
	unseen float64
	byUnit []float64
}

func (s *scored) side(c float64) *side {
	if c < 0 {
		return &s.sides[1]
	}
	return &s.sides[0]
}

// noteWeight records that the outcome of the row at place k enters with some weight, for the leverage of one more row.
//
// Saturated residuals are zero in a cell that has shown one outcome, so the typical row is nearly the heaviest.
// Cross-fitted residuals hide nothing, so there it is the row that a unit of the population is represented by.
// With logged probabilities, which can be as small as the logger likes, it is the average row.
func (s *scored) noteWeight(p *armTerm, k int32, weight, ownRows float64) {
	row, side := s.rows[k], s.side(weight)
	copies := s.sizes[k]
	w := math.Abs(weight) * s.mass[k] / copies / s.population
	emphasis, cellRows := w, ownRows
	if saturated, ok := s.nuisances.(*saturated); ok {
		emphasis, cellRows = w*w*w, saturated.cellRows[saturated.cells.of[row]]
	} else if s.Logged {
		emphasis, cellRows = 1, math.Inf(1)
	}
	variance, surprise := p.y.residual()
	side.moved += copies * emphasis * surprise * w / (1 + w)
	side.rows += float64(copies * emphasis)
	if !p.observed {
		side.unseen += copies * w * w * variance / cellRows
	}
	if s.units != nil {
		if side.byUnit == nil {
			side.byUnit = make([]float64, len(s.units))
		}
		side.byUnit[s.frame.Units[s.index[row]]] += float64(copies * w)
	}
}

// kish returns the effective number of some weights, (Σw)²/Σw² (Kish 1965), or +Inf if there are none.
func kish(weights []float64) float64 {
	var sum, squares float64
	for _, w := range weights {
		sum, squares = sum+w, squares+float64(w*w)
	}
	if squares == 0 {
		return math.Inf(1)
	}
	return sum * sum / squares
}

func (s *scored) mean(scores []float64) (sum float64) {
	for k, score := range scores {
		sum += float64(s.mass[k] * score)
	}
	return sum / s.population
}

// value returns the mean of the scores with its sampling error: bounds, if hidden causes may move the odds.
func (s *scored) value(odds float64, r Resampling) Value {
	var e *samplingError
	if r.Resamples > 0 {
		e = &samplingError{df: math.Inf(1)}
	}
	if s.population == 0 {
		return newValue(nil, s.possible, s.possible, 1, e, r.Level)
	}
	low, high := s.ends(odds)
	ends := Interval{s.mean(low), s.mean(high)}
	if e != nil {
		s.measure(e, low, high, ends, max(odds, 1))
	}
	var estimate *float64
	if s.lacks == nil && odds <= 1 {
		estimate = new(ends.Low)
	}
	return newValue(estimate, ends, s.possible, min(1, max(s.sides[0].unsupported, s.sides[1].unsupported)), e, r.Level)
}

// ends returns the scores of the two ends of the range.
func (s *scored) ends(odds float64) (low, high []float64) {
	if s.slack == nil && odds <= 1 {
		return s.low, s.low
	}
	low, high = slices.Clone(s.low), slices.Clone(s.low)
	for k, slack := range s.slack {
		high[k] += slack
	}
	for i := 0; odds > 1 && i < len(s.tilts); i++ {
		s.tilts[i].widen(low, high, odds)
	}
	return low, high
}

// measure sets the sampling error. With units it is the cluster-robust one (Liang and Zeger 1986), and
// has as many degrees of freedom as the smaller side has effective units, less one.
func (s *scored) measure(e *samplingError, low, high []float64, ends Interval, odds float64) {
	e.variance.Low = s.variance(low, ends.Low)
	if e.variance.High = e.variance.Low; &low[0] != &high[0] {
		e.variance.High = s.variance(high, ends.High)
	}
	for _, side := range s.sides {
		if side.rows > 0 {
			// The margin multiplies the leverage by about z⁴, where a variance needs z².
			moved := side.moved / side.rows
			e.leverage += float64(odds * odds * (float64(moved*moved) + float64(side.unseen*s.rowsPerUnit()/4)))
		}
		e.df = min(e.df, kish(side.byUnit)-1)
	}
	if e.df < 0.5 {
		e.df, e.leverage = 1, s.possible.Width()*s.possible.Width()
	}
	correction := 1 + 1/e.df
	e.variance = Interval{e.variance.Low * correction, e.variance.High * correction}
	if s.target.Paired {
		basis := fmt.Sprint("influence", s.Logged, Columns(s.frameVariables()))
		e.paired = &deviations{basis, s.deviations(low, ends.Low, correction), s.deviations(high, ends.High, correction)}
	}
}

// influence returns how far one unit of weight at place k moves the mean of the scores.
func (s *scored) influence(scores []float64, mean float64, k int) float64 {
	if s.counts(k) {
		return (scores[k] - mean) / s.population
	}
	return scores[k] / s.population
}

func (s *scored) variance(scores []float64, mean float64) (sum float64) {
	if s.units == nil {
		for k, squares := range s.squares {
			influence := s.influence(scores, mean, k)
			sum += float64(squares * influence * influence)
		}
		return sum
	}
	for k, row := range s.rows {
		s.units[s.frame.Units[s.index[row]]] += float64(s.mass[k] * s.influence(scores, mean, k))
	}
	for _, row := range s.rows {
		unit := &s.units[s.frame.Units[s.index[row]]]
		sum, *unit = sum+float64(*unit**unit), 0
	}
	return sum
}

// deviations returns the influence of each unit or, without units, of each row of the frame. Many
// are summed into fewer with random signs, which keeps their squares and products (Charikar, Chen and Farach-Colton 2002).
func (s *scored) deviations(scores []float64, mean, correction float64) []float64 {
	const most = 4096
	parts := s.frame.Len()
	if s.units != nil {
		parts = len(s.units)
	}
	sums := make([]float64, min(parts, most))
	for k, row := range s.rows {
		part, d := s.index[row], float64(s.mass[k]*s.influence(scores, mean, k)*math.Sqrt(correction))
		if s.units != nil {
			part = s.frame.Units[part]
		} else {
			d /= math.Sqrt(float64(s.frame.Counts[part]))
		}
		if rand.NewPCG(uint64(part), uint64(part)).Uint64()&1 == 0 {
			d = -d
		}
		sums[part%most] += d
	}
	return sums
}

func (s *scored) frameVariables() (vars pag.Set) {
	for _, c := range s.frame.Columns {
		vars = vars.With(pag.Node(c.Var))
	}
	return vars
}
