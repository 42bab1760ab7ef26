package parquetfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func TestBothFramingsOfLZ4(t *testing.T) {
	half := bytes.Repeat([]byte("renewed "), 100)
	block := must(parquet.Lz4Raw.Encode(nil, half))
	framed := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(half))), uint32(len(block))), block...)
	p := pages{codec: format.Lz4}
	if !bytes.Equal(p.decompress(block, len(half), false), half) || !bytes.Equal(p.decompress(slices.Repeat(framed, 2), 2*len(half), true), slices.Repeat(half, 2)) {
		t.Error("the page has changed")
	}
}

func TestRunsAreBoundedByTheirPage(t *testing.T) {
	// Two groups of eight 2-bit values take four bytes, of which nine values need three.
	if got := runsOf([]byte{2<<1 | 1, 1, 2, 3}, 2, 9); !bytes.Equal(got, []byte{2<<1 | 1, 1, 2, 3, 0}) {
		t.Errorf("a run without its padding became %v", got)
	}
	for name, runs := range map[string][]byte{"short": {2<<1 | 1, 1, 2}, "endless": append(binary.AppendUvarint(nil, 1<<31), 1)} {
		if guard(func() { runsOf(runs, 2, 9) }) == nil {
			t.Errorf("a %s run passes", name)
		}
	}
}
