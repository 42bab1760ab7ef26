package delimited

import (
	"math/rand/v2"
	"testing"
)

func TestEveryEndIsMarked(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for size := range 200 {
		text := make([]byte, size+slack)[:size]
		for i := range text {
			text[i] = "a;\n\x00\xbb\x8a"[rng.IntN(6)]
		}
		ends := markEnds(nil, text, ';')
		for i, c := range text {
			if marked := ends[i/8]>>(i%8)&1 == 1; marked != (c == ';' || c == '\n') {
				t.Fatalf("byte %d of %q is marked: %v", i, text, marked)
			}
		}
	}
}
