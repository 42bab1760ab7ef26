package words

import (
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/result"
)

func TestASetOfLevelsIsWrittenTheShortWay(t *testing.T) {
	ages := []string{"young", "grown", "mature", "old"}
	p := &policy{
		Policy: &result.Policy{Decision: result.Decision{Bins: map[string]result.Bins{"Age": {Cuts: []float64{20, 40, 60}, Levels: ages}}}},
		variables: []result.Variable{
			{Name: "Region", Levels: strings.Fields("east north south west abroad")}, {Name: "Month", Levels: strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12")}, {Name: "Age", Levels: ages},
		},
	}
	for set, want := range map[string]string{
		"Region north":                   "north",
		"Region east north south":        "east or north or south",
		"Region east north south west":   "not abroad",
		"Month 3 4 5 6 7":                "from 3 to 7",
		"Month 3 4 6 7":                  "3 or 4 or 6 or 7",
		"Month 1 2 3 4 5 6 8 9 10 11 12": "not 7",
		"Age grown mature":               "at least 20 and below 60",
		"Age mature old":                 "at least 40",
		"Age young old":                  "young or old",
	} {
		fields := strings.Fields(set)
		if got := p.shortest(fields[0], dataset.Condition{Levels: fields[1:]}); got != want {
			t.Errorf("%s: got %q, want %q", set, got, want)
		}
	}
}
