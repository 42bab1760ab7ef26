//go:build !amd64 || purego

package kernel

var vectorised, vectorPopcount bool

func overlap(a, b, shifts []uint64, light int) int64 { return overlapGo(a, b, shifts, light) }

func intersect(dst, a, b, shifts []uint64, _ int) int64 { return intersectGo(dst, a, b, shifts) }

func markEqual(bitmap []uint64, codes []uint16, level uint16) { markEqualGo(bitmap, codes, level) }

func appendDigit(numbers, codes []uint16, base uint16) { appendDigitGo(numbers, codes, base) }

func divertMissing(numbers, codes []uint16, spare uint16) { divertMissingGo(numbers, codes, spare) }

func pack(words []uint64, codes []uint16, levels uint16, shift uint) {
	packGo(words, codes, levels, shift)
}

func unpack(codes []uint16, words []uint64, f field) { unpackGo(codes, words, f) }

func extremes(codes []uint16) (largest, largestNext uint16) { return extremesGo(codes) }

func scatter(tables []int64, stride int, numbers []uint16, weights []int64) {
	scatterGo(tables, stride, numbers, weights)
}
