package rulelist

import "github.com/dopag/dopag/internal/portable"

// histogram has the weight of each bin of a column, and the weighted sum of some residuals in it.
type histogram struct{ weights, sums []float64 }

// shape is a function of a column's bins that fits a histogram.
type shape struct {
	values []float64
	// gain is the χ² of the fit beyond a constant, less what the search would find in noise.
	gain float64
}

// rampPenalty is about the greatest χ² that the best ramp finds in noise.
const rampPenalty = 5.0

// fit returns the best shape for c. Noise is, by bin, the variance of a sum for each unit of weight.
func (h histogram) fit(c *column, noise []float64) shape {
	s, weight := shape{values: make([]float64, c.size)}, portable.Sum(h.weights)
	if weight == 0 {
		return s
	}
	mean := portable.Sum(h.sums) / weight
	// In the standardised histogram, the square of a sum over its weight is a χ².
	standard := histogram{make([]float64, c.size), make([]float64, c.size)}
	for bin, w := range h.weights {
		if noise[bin] > 0 {
			standard.weights[bin], standard.sums[bin] = w/noise[bin], (h.sums[bin]-float64(w*mean))/noise[bin]
		}
	}
	unordered := 0
	if c.ordered() {
		unordered = c.missing()
		s.gain = histogram{standard.weights[:unordered], standard.sums[:unordered]}.fitRamp(s.values) - min(rampPenalty, float64(unordered))
	}
	// Each other bin departs from the mean as far as its own evidence goes (Breiman's non-negative garrote).
	penalty := 1 + portable.Log(float64(c.size))
	for bin := unordered; bin < c.size; bin++ {
		w, sum := standard.weights[bin], standard.sums[bin]
		if chi2 := sum * sum / w; w > 0 && chi2 > penalty {
			s.values[bin], s.gain = sum/w*(1-penalty/chi2), s.gain+chi2-penalty
		}
	}
	shift := mean - dot(h.weights, s.values)/weight
	for bin := range s.values {
		s.values[bin] += shift
	}
	return s
}

// fitRamp fits the best function that is flat, then straight, then flat again: steps, hinges and
// lines are among them. It writes the centred fit, and returns the fall in the sum of squares.
func (h histogram) fitRamp(values []float64) (gain float64) {
	// moments has running sums of w, w·bin, w·bin², r and r·bin.
	type moments struct{ w, wb, wbb, r, rb float64 }
	n := len(h.weights)
	below := make([]moments, n+1)
	for bin, m := 0, (moments{}); bin < n; bin++ {
		w, r, b := h.weights[bin], h.sums[bin], float64(bin)
		m = moments{m.w + w, m.wb + float64(w*b), m.wbb + float64(w*b*b), m.r + r, m.rb + float64(r*b)}
		below[bin+1] = m
	}
	all := below[n]
	var from, to int
	var slope, centre float64
	for width := 1; width < 2*n; width *= 2 {
		for first := 1 - width; first < n-1; first += 1 + width/8 {
			// x is the bin, clamped to [low, high].
			low, high := max(first, 0), min(first+width, n-1)
			a, b, lo, hi := below[low], below[high], float64(low), float64(high)
			wx := float64(lo*a.w) + b.wb - a.wb + float64(hi*(all.w-b.w))
			wxx := float64(lo*lo*a.w) + b.wbb - a.wbb + float64(hi*hi*(all.w-b.w))
			rx := float64(lo*a.r) + b.rb - a.rb + float64(hi*(all.r-b.r))
			spread, product := wxx-wx*wx/all.w, rx-all.r*wx/all.w
			if spread > 1e-9*wxx && product*product/spread > gain {
				gain, from, to, slope, centre = product*product/spread, low, high, product/spread, wx/all.w
			}
		}
	}
	for bin := range n {
		values[bin] = slope * (float64(min(max(bin, from), to)) - centre)
	}
	return gain
}
