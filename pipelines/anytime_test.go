package pipelines

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dopag/dopag/internal/portable"
)

func TestAnytimeIntervalsHoldAtEveryLook(t *testing.T) {
	const walks = 4000
	var looks, critical []float64
	for n := 20.0; n < 1e8; n = math.Ceil(1.1 * n) {
		z := -portable.NormalQuantile((1 - anytimeLevel(0.95, int64(n))) / 2)
		if looks, critical = append(looks, n), append(critical, z); z > 4.25 {
			t.Errorf("after %g rows the margin is %.2f standard errors", n, z)
		}
	}
	rng, misses := rand.New(rand.NewPCG(1, 1)), 0
	for range walks {
		sum, before := 0.0, 0.0
		for i, n := range looks {
			sum, before = sum+math.Sqrt(n-before)*rng.NormFloat64(), n
			if math.Abs(sum) > critical[i]*math.Sqrt(n) {
				misses++
				break
			}
		}
	}
	if share := float64(misses) / walks; share > 0.05 || share < 0.015 {
		t.Errorf("over %d looks, %.1f%% of the sequences missed", len(looks), 100*share)
	}
}
