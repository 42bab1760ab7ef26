package plan_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

func TestAGraphHoldsADerivedColumnOrItsInputs(t *testing.T) {
	rng, text := rand.New(rand.NewPCG(1, 1)), "Pre,T,Post\n"
	for range 200 {
		text += fmt.Sprintf("%.4f,%d,%.4f\n", 1+rng.Float64(), rng.IntN(2), 1+rng.Float64())
	}
	for _, c := range []struct{ derive, rest, want string }{
		{"Gain: Post - Pre", "queries: [{do: T, outcome: Gain}]", "T Gain"},
		{"Gain: Post - Pre", "queries: [{do: T, outcome: Gain}]\nknowledge: {tiers: [[Pre], [T], [Post]]}", "Pre T Gain"},
		{"Gain: Post - Pre", "queries: [{do: T, outcome: Post}]", "Pre T Post"},
		{"Log: log(Pre)", "queries: [{do: T, outcome: Post}]", "T Post Log"},
		{"High: Pre > 1.5", "queries: [{do: T, outcome: Post}]", "Pre T Post"},
		{"High: Pre > 1.5", "queries: [{do: T, outcome: Post, given: High}]", "Pre T Post High, with the functions High"},
		{"Log: log(Post)", "queries: [{do: T, outcome: Post}, {do: T, outcome: Log}]", "Pre T Post Log, with the functions Log; Pre T Post; Pre T Log"},
	} {
		file, err := config.Parse([]byte(`data: {path: "-", derive: {`+c.derive+"}}\n"+c.rest), "job.yaml", config.Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		p, err := plan.Prepare(t.Context(), file.Jobs[0], &plan.Loader{Stdin: strings.NewReader(text)})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(p.Table.Names(), " ")
		for _, name := range p.Functions.Names(p.Table.Names()) {
			got += ", with the functions " + name
		}
		for _, own := range p.Apart {
			got += "; " + strings.Join(own.Table.Names(), " ")
		}
		if got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.derive, c.rest, got, c.want)
		}
	}
}
