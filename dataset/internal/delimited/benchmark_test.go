package delimited

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// BenchmarkCoding sets the reader beside encoding/csv feeding the same dictionaries,
// on a table of the shape of 100,000 rows of the alarm network.
func BenchmarkCoding(b *testing.B) {
	const rows, width = 100_000, 37
	rng, labels := rand.New(rand.NewPCG(1, 1)), []string{"LOW", "NORMAL", "NORMAL", "HIGH"}
	var content []byte
	for i := range (1 + rows) * width {
		if content = append(append(content, labels[rng.IntN(len(labels))]...), ','); i%width == width-1 {
			content[len(content)-1] = '\n'
		}
	}
	columns := rng.Perm(width)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			r, err := Open(bytes.NewReader(content), Layout{})
			if err != nil {
				b.Fatal(err)
			}
			for task, err := range r.Tasks(columns) {
				if err := errors.Join(err, task(func(cells.Block) error { return nil })); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
	b.Run("encoding-csv", func(b *testing.B) {
		for b.Loop() {
			r := csv.NewReader(bytes.NewReader(content))
			r.ReuseRecord = true
			var dictionaries [width]cells.Dictionary
			var codes [width][cells.BlockRows]uint16
			for j := range dictionaries {
				dictionaries[j].Reset()
			}
			record, err := r.Read()
			for row := 0; err == nil; row++ {
				for j, cell := range record {
					code, _ := dictionaries[j].Add(unsafe.Slice(unsafe.StringData(cell), len(cell)))
					codes[j][row%cells.BlockRows] = uint16(code)
				}
				record, err = r.Read()
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
}
