package learner

import (
	"math/rand/v2"
	"testing"
)

func TestVectorCodeGivesTheSameBits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 2, 6, 1000} {
		codes, rows := make([]uint8, n), make([]moments, n)
		for i := range n {
			codes[i], rows[i] = uint8(rng.IntN(maxBins)), moments{rng.NormFloat64(), rng.Float64()}
		}
		var got, want [2]histogram
		addPairs(&got[0], &got[1], codes, rows)
		if addPairsGo(&want[0], &want[1], codes, rows); got != want {
			t.Errorf("%d rows: the histograms differ", n)
		}
	}
}
