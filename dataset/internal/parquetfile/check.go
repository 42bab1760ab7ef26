package parquetfile

import (
	"bytes"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library takes memory on the word of a few numbers in the file, and
// running out of it is beyond recover. So this file checks them first.

var compact = new(thrift.CompactProtocol)

// decodeThrift reads a structure of at most size bytes.
func decodeThrift[T footer | format.PageHeader](r thrift.Reader, size int64, into *T) {
	if err := thrift.NewDecoder(shortLists{r, size}).Decode(into); err != nil {
		panic(err)
	}
}

type thriftReader = thrift.Reader // it has a method of its own name

type shortLists struct {
	thriftReader
	most int64
}

func (s shortLists) ReadList() (thrift.List, error) {
	list, err := s.thriftReader.ReadList()
	require(int64(list.Size) <= s.most, "a list is longer than its bytes")
	return list, err
}

// Discard is how the library passes over the fields that it is not asked for.
func (s shortLists) Discard(n int) (int, error) {
	type discarder interface{ Discard(n int) (int, error) }
	if own, ok := s.thriftReader.(discarder); ok {
		return own.Discard(n)
	}
	return s.Reader().(discarder).Discard(n)
}

// mostPadding bounds the values that a writer adds to fill its last run or block.
const mostPadding = 1 << 20

// runsOf returns the runs, repeated or bit-packed, that hold the first n values of the given width.
func runsOf(runs []byte, width, n int) []byte {
	end := 0
	for n > 0 {
		header, length := binary.Uvarint(runs[end:])
		require(length > 0 && header>>1 <= uint64(n+mostPadding), "a run of values is malformed")
		count, size, needed := int(header>>1), (width+7)/8, (width+7)/8
		if packed := header&1 == 1; packed {
			count, size, needed = 8*count, count*width, (min(8*count, n)*width+7)/8
		}
		require(end+length+needed <= len(runs), "a page has fewer values than it says")
		end, n = end+length+size, n-count
	}
	if end > len(runs) { // some writers leave the padding out
		return append(runs[:len(runs):len(runs)], make([]byte, end-len(runs))...)
	}
	return runs[:end]
}

// checkDeltas bounds the headers in each run of delta-coded integers in a page.
func checkDeltas(p page) {
	runs := map[format.Encoding]int{format.DeltaBinaryPacked: 1, format.DeltaLengthByteArray: 1, format.DeltaByteArray: 2}[p.encoding]
	rest := bytes.NewBuffer(p.values)
	number := func() uint64 { return must(binary.ReadUvarint(rest)) }
	for ; runs > 0 && rest.Len() > 0; runs-- {
		block, parts, values, _ := number(), number(), number(), number()
		require(0 < block && block <= mostPadding && parts > 0 && block%(8*parts) == 0 && values <= uint64(p.rows), "its deltas are malformed")
		for passed := uint64(1); passed < values; {
			number()
			for _, width := range rest.Next(int(parts)) {
				if passed < values {
					require(width <= 32 || width <= 64 && p.encoding == format.DeltaBinaryPacked, "its deltas are too wide")
					rest.Next(int(block / parts / 8 * uint64(width)))
					passed += block / parts
				}
			}
		}
	}
}
