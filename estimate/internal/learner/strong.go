package learner

import (
	"cmp"
	"math"
	"slices"
)

// maxStrong is the number of features whose interactions are sought.
const maxStrong = 6

// strong is a feature that may interact with others, with the effect through which it would.
type strong struct {
	feature      int
	order        []uint8   // its bins, by their effect
	below        []float64 // the share of the information before each place in the order, and then 1
	standardised []float64 // the effect, by bin
	deviance     float64   // that the effect explains
}

// clearest returns the features with the clearest effects, the clearest first.
func (t *training) clearest(effects []effect) (found []*strong) {
	for _, e := range effects {
		if s := t.profile(e); s.deviance > cutCost {
			found = append(found, s)
		}
	}
	slices.SortStableFunc(found, func(a, b *strong) int { return cmp.Compare(b.deviance, a.deviance) })
	return found
}

// interactions returns the features and the pairs in which to seek them: the strongest with each other, and those that pass the screen.
func (t *training) interactions(clearest []*strong) (features []*strong, pairs [][2]*strong) {
	strongest := slices.Clone(clearest[:min(len(clearest), maxStrong)])
	features, pairs = strongest, t.screen()
	for _, pair := range pairs {
		features = append(features, pair[:]...)
	}
	for i, s := range strongest {
		for _, other := range strongest[:i] {
			pairs = append(pairs, [2]*strong{s, other})
		}
	}
	return features, pairs
}

func (t *training) profile(e effect) *strong {
	h, bins := t.histogram(e.feature), len(e.values)
	s := &strong{feature: e.feature, order: orderBy(bins, func(bin uint8) float64 { return e.values[bin] }), below: []float64{0}}
	var mean, variance float64
	information := h.sum(bins).h
	for at, bin := range s.order {
		s.below = append(s.below, s.below[at]+h[bin].h/information)
		mean += h[bin].h * e.values[bin] / information
	}
	for bin, v := range e.values {
		variance += h[bin].h * (v - mean) * (v - mean) / information
	}
	for _, v := range e.values {
		s.standardised = append(s.standardised, (v-mean)/max(math.Sqrt(variance), 1e-9))
	}
	s.deviance = variance * information / t.dispersion
	return s
}

// splitNear parts low effects from high ones, with about some share of the information on the low side.
func (s *strong) splitNear(share float64) *split {
	cut := 1
	for at, below := range s.below[:len(s.order)] {
		if below > 0 && math.Abs(below-share) < math.Abs(s.below[cut]-share) {
			cut = at
		}
	}
	return new(splitAt(s.feature, s.order, cut))
}
