package cells

import "math/bits"

// Packed stores codes in as few bits as they need, which for most categorical
// columns is an eighth of their size.
type Packed struct {
	words []uint64
	width int
}

// Pack stores codes, which are all below limit.
func Pack(codes []uint16, limit int) Packed {
	width := max(1, bits.Len(uint(limit-1)))
	perWord := 64 / width
	words := make([]uint64, (len(codes)+perWord-1)/perWord)
	for w := range words {
		var word uint64
		run := codes[w*perWord : min((w+1)*perWord, len(codes))]
		for i := len(run) - 1; i >= 0; i-- {
			word = word<<(width&63) | uint64(run[i])
		}
		words[w] = word
	}
	return Packed{words, width}
}

// Unpack sets out[i] to meaning[code i]. out is as long as the packed codes.
func Unpack[T any](out []T, p Packed, meaning []T) {
	perWord, mask := 64/p.width, uint64(1)<<p.width-1
	for w, word := range p.words {
		run := out[w*perWord : min((w+1)*perWord, len(out))]
		for i := range run {
			run[i] = meaning[word&mask]
			word >>= p.width & 63
		}
	}
}

// Overlay sets the bits of meaning[code i] in out[i*stride], for each of the n packed codes.
func Overlay(out []uint64, stride, n int, p Packed, meaning []uint64) {
	perWord, mask, at := 64/p.width, uint64(1)<<p.width-1, 0
	for w, word := range p.words {
		for range min(perWord, n-w*perWord) {
			out[at] |= meaning[word&mask]
			word >>= p.width & 63
			at += stride
		}
	}
}
