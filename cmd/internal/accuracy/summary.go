package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const heading = `| Models | Rows | Identifiable effects | Identified | Their intervals miss | Their median width | Signs settled | Coverage of all answers |
|---|--:|--:|--:|--:|--:|--:|--:|`

// summary is one line of the table. All but its coverage is about real effects.
type summary struct {
	identifiable, identified, misses, signed float64
	width, coverage                          float64
}

func summarise(scores []score) (sum summary) {
	var widths []float64
	count := func(n *float64, holds bool) {
		if holds {
			*n++
		}
	}
	for _, s := range scores {
		if count(&sum.coverage, s.covered()); math.Abs(s.truth) <= realEffect {
			continue
		}
		count(&sum.identifiable, s.identifiable)
		count(&sum.misses, s.identified && !s.covered())
		if count(&sum.signed, s.identifiable && s.signed()); s.identified {
			widths = append(widths, s.interval[1]-s.interval[0])
		}
	}
	if slices.Sort(widths); len(widths) > 0 {
		sum.width = widths[len(widths)/2]
	}
	sum.identified, sum.coverage = float64(len(widths)), sum.coverage/float64(len(scores))
	return sum
}

func (s summary) missed() float64 { return s.misses / max(s.identified, 1) }

func (s summary) settled() float64 { return s.signed / max(s.identifiable, 1) }

func (s summary) String() string {
	return fmt.Sprintf("%.0f | %.0f | %.1f%% | %.3f | %.0f%% | %.1f%%", s.identifiable, s.identified, 100*s.missed(), s.width, 100*s.settled(), 100*s.coverage)
}

// limits are what a line must keep to under -check. They leave room for the chance of one seed.
type limits struct{ missed, width, settled float64 }

var checked = map[string]limits{
	"sparse 2000":  {missed: 0.06, width: 0.33, settled: 0.48},
	"dense 50000":  {missed: 0.06, width: 0.12, settled: 0.5},
	"numeric 2000": {missed: 0.06, width: 0.53, settled: 0.52},
}

func (l limits) check(s summary) error {
	var faults []error
	if s.missed() > l.missed {
		faults = append(faults, fmt.Errorf("more than %.0f%% of the identified intervals miss", 100*l.missed))
	}
	if s.width > l.width {
		faults = append(faults, fmt.Errorf("their median width is above %g", l.width))
	}
	if s.settled() < l.settled {
		faults = append(faults, fmt.Errorf("fewer than %.0f%% of the signs are settled", 100*l.settled))
	}
	return errors.Join(faults...)
}
