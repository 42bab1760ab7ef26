package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// The library takes memory on the word of a few numbers within a page, and
// running out of it is beyond recover. So this file checks them first.

// encodedValues returns what follows the levels of a data page.
func encodedValues(page file.Page, leaf *schema.Column) []byte {
	content := page.Data()
	if v2, ok := page.(*file.DataPageV2); ok {
		return content[v2.RepetitionLevelByteLen()+v2.DefinitionLevelByteLen():]
	}
	if leaf.MaxDefinitionLevel() == 0 {
		return content
	}
	require(page.(*file.DataPageV1).DefinitionLevelEncoding() == parquet.Encodings.RLE, "its nulls are in an unknown encoding")
	return content[4+binary.LittleEndian.Uint32(content):]
}

// checkIndexes bounds the first byte, which gives the bits of an index. Some writers round it up.
func checkIndexes(page file.Page, leaf *schema.Column, members int32) {
	values := encodedValues(page, leaf)
	require(len(values) == 0 || int(values[0]) <= max(24, bits.Len32(uint32(members))), "its indexes are too wide")
}

// checkDeltas bounds the header of each run of delta-coded integers in a page.
func checkDeltas(page file.Page, leaf *schema.Column) {
	runs := map[parquet.Encoding]int{
		parquet.Encodings.DeltaBinaryPacked: 1, parquet.Encodings.DeltaLengthByteArray: 1, parquet.Encodings.DeltaByteArray: 2,
	}[parquet.Encoding(page.Encoding())]
	if runs == 0 {
		return
	}
	rest := bytes.NewBuffer(encodedValues(page, leaf))
	number := func() uint64 { return must(binary.ReadUvarint(rest)) }
	for ; runs > 0 && rest.Len() > 0; runs-- {
		block, parts, values, _ := number(), number(), number(), number()
		require(0 < block && block <= 1<<20 && parts > 0 && block%(8*parts) == 0 && values <= uint64(page.NumValues()), "its deltas are malformed")
		for passed := uint64(1); runs > 1 && passed < values; { // to find the next run
			number()
			for _, width := range rest.Next(int(parts)) {
				if passed < values {
					require(width <= 32, "its deltas are too wide")
					rest.Next(int(block / parts / 8 * uint64(width)))
					passed += block / parts
				}
			}
		}
	}
}
