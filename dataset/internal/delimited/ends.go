package delimited

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A bitmap has one bit for each byte of a text, and a spare word after them.
type bitmap []byte

// reach is how far distance can see.
const reach = 56

// distance returns the distance from at to the next set bit, or at least reach.
// It has no branch, since the lengths of labels are as unpredictable as the data.
func (b bitmap) distance(at int) int {
	return bits.TrailingZeros64(binary.LittleEndian.Uint64(b[at>>3:at>>3+8])>>(at&7) | 1<<reach)
}

const everyByte, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f

// markEnds marks the delimiters and newlines of text, which slack follows, reusing b.
func markEnds(b bitmap, text []byte, delimiter byte) bitmap {
	size := (len(text) + 7) / 8
	b, text = slices.Grow(b[:0], size+8)[:size+8], text[:8*size]
	delimiters := uint64(delimiter) * everyByte
	for i := markBlocks(b, text, delimiter); i < size; i++ {
		word := binary.LittleEndian.Uint64(text[8*i : 8*i+8])
		d, n := word^delimiters, word^'\n'*everyByte
		zeros := ^((d&low7+low7|d)&(n&low7+low7|n) | low7) // the top bit of each byte that is 0 in d or n
		b[i] = byte(zeros * 0x0002040810204081 >> 56)
	}
	return b
}
