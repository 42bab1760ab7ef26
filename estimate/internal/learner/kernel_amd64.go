//go:build !purego

package learner

// addPairs is addPairsGo with a row's gradient and Hessian in one SSE2 register, which every amd64 processor has.
//
//go:noescape
func addPairs(even, odd *histogram, codes []uint8, rows []moments)
