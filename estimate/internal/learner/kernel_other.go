//go:build !amd64 || purego

package learner

func addPairs(even, odd *histogram, codes []uint8, rows []moments) {
	addPairsGo(even, odd, codes, rows)
}
