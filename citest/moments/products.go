package moments

// tileInGo sets sums[2i+j] to the scalar product of a's column i and b's column j, over their first n rows.
// The products and their sums are whole numbers below 2⁵³, so neither order nor fusing changes a bit.
func tileInGo(sums *[8]float64, a, b []float64, n int) {
	b0, b1 := b[:n], b[chunk:][:n]
	for i := range 4 {
		var first, second float64
		for r, x := range a[i*chunk:][:n] {
			first, second = first+float64(x*b0[r]), second+float64(x*b1[r])
		}
		sums[2*i], sums[2*i+1] = first, second
	}
}

// roundInGo multiplies each value by its row's factor, and rounds it to a whole number of at most 22 bits.
func roundInGo(values, factors []float64) {
	for r, x := range values {
		values[r] = min(max(float64(x*factors[r]), -largest), largest) + rounder - rounder
	}
}

const (
	largest = 1 << 22
	rounder = 3 << 51 // a number this large has no fraction
)
