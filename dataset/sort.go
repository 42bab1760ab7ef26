package dataset

import (
	"math"
	"math/bits"
)

// keyed is a value to be sorted by its key.
type keyed struct {
	key   uint64
	value int64
}

// sortKeyed is a radix sort from the most significant digit, several times as fast as a sort by comparison.
func sortKeyed(items []keyed) { radixSort(items, make([]keyed, len(items))) }

func radixSort(items, spare []keyed) {
	const fewItems, widestDigit = 24, 14
	if len(items) <= fewItems {
		for i, item := range items {
			for ; i > 0 && items[i-1].key > item.key; i-- {
				items[i] = items[i-1]
			}
			items[i] = item
		}
		return
	}
	low, high := items[0].key, items[0].key
	for _, item := range items {
		low, high = min(low, item.key), max(high, item.key)
	}
	if low == high {
		return
	}
	shift := max(0, bits.Len64(high-low)-min(widestDigit, bits.Len(uint(len(items)))))
	next := make([]int32, (high-low)>>shift+2)
	for _, item := range items {
		next[(item.key-low)>>shift+1]++
	}
	for digit := range next[1:] {
		next[digit+1] += next[digit]
	}
	for _, item := range items {
		digit := (item.key - low) >> shift
		spare[next[digit]] = item
		next[digit]++
	}
	copy(items, spare)
	start := int32(0)
	for _, end := range next {
		if end-start > 1 {
			radixSort(items[start:end], spare[start:end])
		}
		start = end
	}
}

// orderedBits maps numbers to integers in the same order. Both zeros give the same.
func orderedBits(x float64) uint64 {
	b := math.Float64bits(x + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

func fromOrderedBits(key uint64) float64 {
	if key < 1<<63 {
		return math.Float64frombits(^key)
	}
	return math.Float64frombits(key &^ (1 << 63))
}
