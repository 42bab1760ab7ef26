package dataset_test

import (
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
)

func TestACopyAmongThePartsIsRefused(t *testing.T) {
	const header, few = "X,Y\n", "X,Y\na,0\nb,1\n"
	many := header + strings.Repeat("a,0\nb,1\nb,0\n", 10)
	for _, c := range []struct {
		a, inA, b, inB string
		refused        bool
	}{
		{"log.csv", few, "log (1).csv", few, true},
		{"log.csv", few, "log - Copy (2).csv", few, true},
		{"log.csv", few, "log copy.csv", few + "b,0\n", true}, // downloaded again, later
		{"log.csv", few, "log.csv.gz", string(gzipped(t, []byte(few))), true},
		{"monday.csv", many, "old/tuesday.csv", many, true},
		{"log.csv", few, "log (1).csv", header + "b,0\na,1\n", false},
		{"log.csv", header, "log (1).csv", few, false},
		{"1.csv", few, "2.csv", few, false},
		{"day=1/log.csv", many, "day=2/log.csv", many, false},
	} {
		_, err := loadAll(t, folderOf(t, map[string]string{c.a: c.inA, c.b: c.inB}), dataset.Options{}, ".")
		if c.refused {
			requireError(t, err, c.a, c.b, "count twice")
		} else if err != nil {
			t.Errorf("%s beside %s: %v", c.a, c.b, err)
		}
	}
}
