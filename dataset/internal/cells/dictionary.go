package cells

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// ShortText is the longest text that a Key holds in full.
const ShortText = 16

// A Key is a text of up to ShortText bytes, padded with zeros, or else the
// start and the hash of a longer one.
type Key struct {
	Low, High uint64
	Length    uint32
}

type slot struct {
	low, high uint64
	length    uint32
	code      uint32 // plus one, so that zero marks a free slot
}

// A Dictionary numbers texts in order of arrival. It is an open-addressed hash
// table in which finding a short text takes no call and follows no pointer.
type Dictionary struct {
	slots []slot
	shift uint8
	seed  maphash.Seed
	texts [][]byte
}

// Reset empties d and readies it for use.
func (d *Dictionary) Reset() {
	if d.slots == nil {
		d.seed = maphash.MakeSeed()
		d.resize(32)
	}
	clear(d.slots)
	clear(d.texts)
	d.texts = d.texts[:0]
}

func (d *Dictionary) resize(size int) {
	old := d.slots
	d.slots, d.shift = make([]slot, size), uint8(64-bits.TrailingZeros(uint(size)))
	for _, s := range old {
		if s.code != 0 {
			i := d.home(Key{s.low, s.high, s.length})
			for d.slots[i].code != 0 {
				i = (i + 1) & (size - 1)
			}
			d.slots[i] = s
		}
	}
}

func (d *Dictionary) home(k Key) int {
	return int((k.Low + k.High*0xc2b2ae3d27d4eb4f) * 0x9e3779b97f4a7c15 >> (d.shift & 63))
}

// Find returns the code of a short text, or -1 if it has none.
func (d *Dictionary) Find(k Key) int {
	for i := d.home(k); ; i++ {
		s := &d.slots[i&(len(d.slots)-1)]
		if (s.low^k.Low)|(s.high^k.High)|uint64(s.length^k.Length) == 0 || s.code == 0 {
			return int(s.code) - 1
		}
	}
}

// Add returns the code of text and whether it is new. It keeps text until Reset.
func (d *Dictionary) Add(text []byte) (code int, added bool) {
	var start [ShortText]byte
	copy(start[:], text)
	k := Key{binary.LittleEndian.Uint64(start[:]), binary.LittleEndian.Uint64(start[8:]), uint32(len(text))}
	if len(text) > ShortText {
		k.High = maphash.Bytes(d.seed, text)
	}
	for i := d.home(k); ; i++ {
		s := &d.slots[i&(len(d.slots)-1)]
		if s.code == 0 {
			d.texts = append(d.texts, text)
			*s = slot{k.Low, k.High, k.Length, uint32(len(d.texts))}
			if 4*len(d.texts) > len(d.slots) {
				d.resize(2 * len(d.slots))
			}
			return len(d.texts) - 1, true
		}
		if (Key{s.low, s.high, s.length}) == k && (len(text) <= ShortText || bytes.Equal(d.texts[s.code-1], text)) {
			return int(s.code) - 1, false
		}
	}
}
