package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// This file follows Encodings.md of the Parquet format.

type encoding int

const (
	plain           encoding = 0
	plainDictionary encoding = 2
	runLength       encoding = 3
	deltaIntegers   encoding = 5
	deltaLengths    encoding = 6
	deltaStrings    encoding = 7
	runDictionary   encoding = 8
	byteStreamSplit encoding = 9
)

// bitsAt returns the i-th of the width-bit numbers in packed, lowest bit first.
func bitsAt(packed []byte, i, width int) uint64 {
	var window [9]byte
	require((i*width+width+7)/8 <= len(packed), "a page holds too few values")
	copy(window[:], packed[i*width/8:])
	shift := i * width % 8
	return (binary.LittleEndian.Uint64(window[:])>>shift | uint64(window[8])<<(64-shift)) & (1<<width - 1)
}

// runs decodes the hybrid of run lengths and bit packing.
type runs struct {
	cursor
	width    int
	left     int    // in the current run
	repeated uint32 // its value, unless it is packed
	packed   []byte
	at       int // the next index into packed
}

func newRuns(data []byte, width int) runs {
	require(width <= 32, "a page has an impossible bit width")
	return runs{cursor: cursor{data}, width: width}
}

func (r *runs) nextRun() {
	head := r.unsigned()
	require(head > 1 && head <= math.MaxUint32, "a run has an impossible length")
	r.left, r.packed, r.at, r.repeated = int(head>>1), nil, 0, 0
	if head&1 == 0 {
		r.repeated = uint32(bitsAt(r.take((r.width+7)/8), 0, r.width))
		return
	}
	// Later runs stay in view, so that read can load whole words up to this one's end.
	r.packed = r.rest
	r.take(min(r.left*r.width, len(r.rest)))
	r.left *= 8
}

func (r *runs) read(out []uint32) {
	for len(out) > 0 {
		if r.left == 0 {
			r.nextRun()
		}
		part := out[:min(len(out), r.left)]
		if r.packed == nil {
			for i, value := 0, r.repeated; i < len(part); i++ {
				part[i] = value
			}
		} else {
			packed, width, mask := r.packed, uint(r.width), uint64(1)<<r.width-1
			for i, bit := 0, uint(r.at)*width; i < len(part); i, bit = i+1, bit+width {
				if start := bit / 8; start+8 <= uint(len(packed)) {
					part[i] = uint32(binary.LittleEndian.Uint64(packed[start:start+8]) >> (bit % 8) & mask)
				} else {
					part[i] = uint32(bitsAt(packed, r.at+i, r.width))
				}
			}
		}
		out, r.left, r.at = out[len(part):], r.left-len(part), r.at+len(part)
	}
}

// skipRepeats passes over the next n numbers if they lie in one run of value.
func (r *runs) skipRepeats(n int, value uint32) bool {
	if r.left == 0 {
		r.nextRun()
	}
	if r.packed != nil || r.repeated != value || r.left < n {
		return false
	}
	r.left -= n
	return true
}

// deltas decodes integers stored as blocks of bit-packed differences.
type deltas struct {
	cursor
	miniblocks, perMiniblock int
	left                     int
	started                  bool
	last, least              int64
	widths, packed           []byte
	width, at                int
}

func newDeltas(data []byte, most int) *deltas {
	d := &deltas{cursor: cursor{data}}
	perBlock, miniblocks, count := d.unsigned(), d.unsigned(), d.unsigned()
	require(0 < miniblocks && miniblocks <= perBlock && perBlock <= math.MaxInt32 && count <= uint64(most), "a page has an impossible length")
	d.miniblocks, d.perMiniblock, d.left, d.last = int(miniblocks), int(perBlock/miniblocks), int(count), d.signed()
	d.at = d.perMiniblock
	return d
}

func (d *deltas) next() int64 {
	require(d.left > 0, "a page holds too few values")
	if d.left--; !d.started {
		d.started = true
		return d.last
	}
	if d.at == d.perMiniblock {
		if len(d.widths) == 0 {
			d.least = d.signed()
			d.widths = d.take(d.miniblocks)
		}
		d.width, d.widths, d.at = int(d.widths[0]), d.widths[1:], 0
		require(d.width <= 64, "a page has an impossible bit width")
		d.packed = d.take(min(d.perMiniblock*d.width/8, len(d.rest)))
	}
	d.last += d.least + int64(bitsAt(d.packed, d.at, d.width))
	d.at++
	return d.last
}

// following returns the bytes after the integers.
func (d deltas) following() []byte {
	for d.left > 0 {
		d.next()
	}
	return d.rest
}

// rawValues returns a function that gives the next value of a page that uses no
// dictionary. It may reuse the memory of values up to cells.ShortText bytes.
func rawValues(p page, e element) func() []byte {
	data, width, i := &cursor{p.values}, e.width(), -1
	var scratch [cells.ShortText]byte
	switch {
	case p.encoding == plain && e.physical == boolean:
		return func() []byte {
			i++
			return append(scratch[:0], byte(bitsAt(p.values, i, 1)))
		}
	case p.encoding == plain && width == 0:
		return data.prefixed
	case p.encoding == plain:
		return func() []byte { return data.take(width) }
	case p.encoding == runLength && e.physical == boolean:
		bits, bit := newRuns(data.prefixed(), 1), make([]uint32, 1)
		return func() []byte {
			bits.read(bit)
			return append(scratch[:0], byte(bit[0]))
		}
	case p.encoding == deltaIntegers && (e.physical == int32Type || e.physical == int64Type):
		integers := newDeltas(p.values, p.count)
		return func() []byte { return binary.LittleEndian.AppendUint64(scratch[:0], uint64(integers.next()))[:width] }
	case p.encoding == deltaLengths && e.physical == byteArray:
		return lengthsThenBytes(p.values, p.count)
	case p.encoding == deltaStrings && e.physical >= byteArray:
		shared := newDeltas(p.values, p.count)
		suffixes, last := lengthsThenBytes(shared.following(), p.count), []byte(nil)
		return func() []byte {
			last = slices.Concat((&cursor{last}).take(int(int32(shared.next()))), suffixes())
			return last
		}
	case p.encoding == byteStreamSplit && width > 0:
		count := len(p.values) / width
		return func() []byte {
			i++
			require(i < count, "a page holds too few values")
			raw := scratch[:0]
			for stream := range width {
				raw = append(raw, p.values[stream*count+i])
			}
			return raw
		}
	}
	panic(fmt.Sprintf("a page has the unknown encoding %d", p.encoding))
}

func lengthsThenBytes(data []byte, most int) func() []byte {
	lengths := newDeltas(data, most)
	contents := &cursor{lengths.following()}
	return func() []byte { return contents.take(int(int32(lengths.next()))) }
}
