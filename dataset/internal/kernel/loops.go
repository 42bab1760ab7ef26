package kernel

import "math/bits"

// These are the inner loops in Go. Each is the definition of its vector twin.

// overlapGo returns the weight of a ∩ b over len(shifts) words, of which the first light need no shift.
func overlapGo(a, b, shifts []uint64, light int) int64 {
	a, b = a[:len(shifts)], b[:len(shifts)]
	var n int64
	for i, word := range a[:light] {
		n += int64(bits.OnesCount64(word & b[i]))
	}
	for i := light; i < len(shifts); i++ {
		n += int64(bits.OnesCount64(a[i]&b[i])) << (shifts[i] & 63)
	}
	return n
}

// intersectGo stores a ∩ b in dst and returns its weight.
func intersectGo(dst, a, b, shifts []uint64) int64 {
	a, b, shifts = a[:len(dst)], b[:len(dst)], shifts[:len(dst)]
	var n int64
	for i := range dst {
		dst[i] = a[i] & b[i]
		n += int64(bits.OnesCount64(dst[i])) << (shifts[i] & 63)
	}
	return n
}

// markEqualGo sets bit i of the bitmap to whether codes[i] is the level.
func markEqualGo(bitmap []uint64, codes []uint16, level uint16) {
	const ones, low = 0x0001_0001_0001_0001, 0x7fff_7fff_7fff_7fff
	for w := range bitmap {
		var word uint64
		for i := 0; i < 64; i += 4 {
			c := codes[64*w+i:][:4]
			differ := (uint64(c[0]) | uint64(c[1])<<16 | uint64(c[2])<<32 | uint64(c[3])<<48) ^ uint64(level)*ones
			equal := ^((differ&low + low) | differ) >> 15 & ones
			// The product gathers the four lanes' low bits in its top four.
			word |= equal * (1<<60 | 1<<45 | 1<<30 | 1<<15) >> 60 << i
		}
		bitmap[w] = word
	}
}

// appendDigitGo appends each code to its cell number, as a digit in the given base.
func appendDigitGo(numbers, codes []uint16, base uint16) {
	codes = codes[:len(numbers)]
	for i, n := range numbers {
		numbers[i] = n*base + codes[i]
	}
}

// divertMissingGo gives the number spare to rows whose code is Missing.
func divertMissingGo(numbers, codes []uint16, spare uint16) {
	for i, code := range codes[:len(numbers)] {
		if code == Missing {
			numbers[i] = spare
		}
	}
}

// scatterGo adds each weight to its cell, taking turns among four tables that lie stride apart.
func scatterGo(tables []int64, stride int, numbers []uint16, weights []int64) {
	weights = weights[:len(numbers)]
	i := 0
	for ; i+4 <= len(numbers); i += 4 {
		n, w := numbers[i:i+4:i+4], weights[i:i+4:i+4]
		tables[n[0]] += w[0]
		tables[int(n[1])+stride] += w[1]
		tables[int(n[2])+2*stride] += w[2]
		tables[int(n[3])+3*stride] += w[3]
	}
	for ; i < len(numbers); i++ {
		tables[numbers[i]] += weights[i]
	}
}

// packGo ors each code into its word at the shift, with Missing as levels.
func packGo(words []uint64, codes []uint16, levels uint16, shift uint) {
	for i, code := range codes[:len(words)] {
		words[i] |= uint64(min(code, levels)) << (shift & 63)
	}
}

// unpackGo reads a field from each word.
func unpackGo(codes []uint16, words []uint64, f field) {
	for i, word := range words[:len(codes)] {
		codes[i] = f.code(word)
	}
}

// extremesGo returns the largest code, and the largest code plus one, where Missing wraps to 0.
func extremesGo(codes []uint16) (largest, largestNext uint16) {
	for _, code := range codes {
		largest, largestNext = max(largest, code), max(largestNext, code+1)
	}
	return largest, largestNext
}
