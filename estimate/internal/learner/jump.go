package learner

import "slices"

// jumpCost is the deviance that a new jump must gain: what the best of many places gains by chance, and more.
const jumpCost = 13

// proposeJump lets an ordered term jump between two bins, as it does where a rule has a threshold.
// A spline can only blur a jump, and the ripples that it leaves bias both nuisances alike.
//
// Each place is judged after the term's parts have given up their share of the jump. It adds to step and to the parts' changes.
func (t *term) proposeJump(h []moments, step []float64) {
	last := len(h) - 1 // holds the missing values
	var tails [maxBins + 1]moments
	for bin := last - 1; bin >= 0; bin-- {
		tails[bin] = tails[bin+1].plus(h[bin])
	}
	all := tails[0].plus(h[last])
	var shared [maxBins]float64 // the information on a jump at each place that the parts have taken
	for _, p := range t.parts {
		for k, f := range p.basis {
			var overlap float64
			for bin := last - 1; bin > 0; bin-- {
				overlap += float64(h[bin].h * f[bin])
				shared[bin] += float64(p.factors[k] * overlap * overlap)
			}
		}
	}
	place, most := 0, 0.0
	for bin := 1; bin < last; bin++ {
		share := tails[bin].h / all.h
		own := float64(tails[bin].h * (1 - share))
		score, information := tails[bin].g-float64(share*all.g), max(own-shared[bin], float64(own/50))+leafRidge
		if gain := score*score/information - float64(jumpCost*float64(bit(!slices.Contains(t.jumps, bin)))); gain > most {
			place, most = bin, gain
		}
	}
	if place == 0 {
		return
	}
	if !slices.Contains(t.jumps, place) {
		t.jumps = append(t.jumps, place)
	}
	var direction [maxBins]float64
	var given [2][maxBins]float64
	for bin := range h {
		direction[bin] = float64(bit(place <= bin && bin < last)) - tails[place].h/all.h
	}
	for i, p := range t.parts {
		for k, f := range p.basis {
			for bin := range h {
				given[i][k] += float64(p.factors[k] * h[bin].h * f[bin] * direction[bin])
			}
			addScaled(direction[:], -given[i][k], f)
		}
	}
	// The step is the exact minimum of the penalised deviance along that direction. Any longer, and the sweeps could diverge.
	along := moments{h: leafRidge}
	for bin, m := range h {
		along = along.plus(moments{float64(m.g * direction[bin]), float64(m.h * direction[bin] * direction[bin])})
	}
	for i, p := range t.parts {
		for k, taken := range given[i][:len(p.changes)] {
			if p.factors[k] > 0 {
				penalty := max(1/p.factors[k]-p.score(h, k).h, 0) * taken
				along = along.plus(moments{float64(penalty * (p.coefficients[k] + p.changes[k])), float64(penalty * taken)})
			}
		}
	}
	size := along.g / along.h
	addScaled(step, size, direction[:len(h)])
	for i, p := range t.parts {
		addScaled(p.changes, -size, given[i][:len(p.changes)])
	}
}
