//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var (
	vectorised     = cpu.X86.HasAVX2
	vectorPopcount = vectorised && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ
)

// Each function gives whole vectors to assembly and the rest to its twin in Go.
// Bitmaps always hold whole vectors. Reslicing checks the bounds that assembly does not.

const vectorCodes = 16

// whole returns how many of n items fill vectors of the given length.
func whole(n, length int) int {
	if !vectorised {
		return 0
	}
	return n &^ (length - 1)
}

func overlap(a, b, shifts []uint64, light int) int64 {
	switch n := len(shifts); {
	case vectorPopcount:
		return overlapAVX512(&a[:n][0], &b[:n][0], &shifts[0], len(shifts[:light]), n)
	case vectorised:
		return overlapAVX2(&a[:n][0], &b[:n][0], &shifts[0], len(shifts[:light]), n)
	}
	return overlapGo(a, b, shifts, light)
}

func intersect(dst, a, b, shifts []uint64, light int) int64 {
	switch n := len(dst); {
	case vectorPopcount:
		return intersectAVX512(&dst[0], &a[:n][0], &b[:n][0], &shifts[:n][0], len(dst[:light]), n)
	case vectorised:
		return intersectAVX2(&dst[0], &a[:n][0], &b[:n][0], &shifts[:n][0], len(dst[:light]), n)
	}
	return intersectGo(dst, a, b, shifts)
}

func markEqual(bitmap []uint64, codes []uint16, level uint16) {
	if !vectorised {
		markEqualGo(bitmap, codes, level)
		return
	}
	markEqualAVX2(&bitmap[0], &codes[:64*len(bitmap)][0], len(bitmap), level)
}

func appendDigit(numbers, codes []uint16, base uint16) {
	n := whole(len(numbers), vectorCodes)
	if n > 0 {
		appendDigitAVX2(&numbers[0], &codes[:n][0], n, base)
	}
	appendDigitGo(numbers[n:], codes[n:], base)
}

func divertMissing(numbers, codes []uint16, spare uint16) {
	n := whole(len(numbers), vectorCodes)
	if n > 0 {
		divertMissingAVX2(&numbers[0], &codes[:n][0], n, spare)
	}
	divertMissingGo(numbers[n:], codes[n:], spare)
}

// scatter has no vector form; its assembly only drops the bounds checks.
// Cell numbers are in range because a Column's codes are.
func scatter(tables []int64, stride int, numbers []uint16, weights []int64) {
	n := whole(len(numbers), 4)
	if n > 0 {
		scatterAMD64(&tables[0], stride, &numbers[0], &weights[:n][0], n)
	}
	scatterGo(tables, stride, numbers[n:], weights[n:])
}

func pack(words []uint64, codes []uint16, levels uint16, shift uint) {
	n := whole(len(words), vectorWords)
	if n > 0 {
		packAVX2(&words[0], &codes[:n][0], n, uint64(levels), uint64(shift))
	}
	packGo(words[n:], codes[n:], levels, shift)
}

func unpack(codes []uint16, words []uint64, f field) {
	n := whole(len(codes), vectorWords)
	if n > 0 {
		unpackAVX2(&codes[0], &words[:n][0], n, uint64(f.levels), uint64(f.shift), 1<<f.size-1)
	}
	unpackGo(codes[n:], words[n:], f)
}

func extremes(codes []uint16) (largest, largestNext uint16) {
	n := whole(len(codes), vectorCodes)
	largest, largestNext = extremesGo(codes[n:])
	if n > 0 {
		var lanes [2][vectorCodes]uint16
		extremesAVX2(&lanes, &codes[0], n)
		for i := range vectorCodes {
			largest, largestNext = max(largest, lanes[0][i]), max(largestNext, lanes[1][i])
		}
	}
	return largest, largestNext
}

//go:noescape
func overlapAVX512(a, b, shifts *uint64, light, n int) int64

//go:noescape
func intersectAVX512(dst, a, b, shifts *uint64, light, n int) int64

//go:noescape
func overlapAVX2(a, b, shifts *uint64, light, n int) int64

//go:noescape
func intersectAVX2(dst, a, b, shifts *uint64, light, n int) int64

//go:noescape
func markEqualAVX2(bitmap *uint64, codes *uint16, n int, level uint16)

//go:noescape
func appendDigitAVX2(numbers, codes *uint16, n int, base uint16)

//go:noescape
func divertMissingAVX2(numbers, codes *uint16, n int, spare uint16)

//go:noescape
func scatterAMD64(tables *int64, stride int, numbers *uint16, weights *int64, n int)

//go:noescape
func packAVX2(words *uint64, codes *uint16, n int, levels, shift uint64)

//go:noescape
func unpackAVX2(codes *uint16, words *uint64, n int, levels, shift, mask uint64)

//go:noescape
func extremesAVX2(lanes *[2][vectorCodes]uint16, codes *uint16, n int)
