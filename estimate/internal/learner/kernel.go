package learner

// accumulate sets the first bins of h to the sums of the rows' moments. Alternate rows go to
// two copies, so that a run of one bin does not wait for its own last sum.
func (h *histogram) accumulate(bins int, codes []uint8, rows []moments) {
	var odd histogram
	clear(h[:bins])
	pairs := len(codes) &^ 1
	addPairs(h, &odd, codes[:pairs], rows[:pairs])
	if pairs < len(codes) {
		h[codes[pairs]] = h[codes[pairs]].plus(rows[pairs])
	}
	for bin, m := range odd[:bins] {
		h[bin] = h[bin].plus(m)
	}
}

// addPairsGo adds an even number of rows to two histograms in turn. The vector code gives the same bits.
func addPairsGo(even, odd *histogram, codes []uint8, rows []moments) {
	rows = rows[:len(codes)]
	for i := 0; i < len(codes)-1; i += 2 {
		even[codes[i]] = even[codes[i]].plus(rows[i])
		odd[codes[i+1]] = odd[codes[i+1]].plus(rows[i+1])
	}
}

// descend moves the gradients as the quadratic approximation says that a step of the link would.
func descend(rows []moments, codes []uint8, step *[maxBins]float64) {
	rows = rows[:len(codes)]
	for i, code := range codes {
		rows[i].g -= float64(rows[i].h * step[code])
	}
}

// addLookup adds table[code] to the link of each row.
func addLookup(link []float64, codes []uint8, table []float64) {
	link = link[:len(codes)]
	for i, code := range codes {
		link[i] += table[code]
	}
}
