package identify_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// causalQueries draws queries whose treatment does cause the outcome.
func (w *world) causalQueries(rng *rand.Rand, n int) []identify.Query {
	var queries []identify.Query
	for dag := w.DAG(); len(queries) < n; {
		order := rng.Perm(w.p.Len())
		y := pag.SetOf(pag.Node(order[0]))
		causes := dag.Ancestors(y).Minus(y).Minus(w.Hidden).Nodes()
		if len(causes) == 0 {
			continue
		}
		q := identify.Query{Do: pag.SetOf(causes[rng.IntN(len(causes))]), Outcome: y}
		for _, z := range order[1 : 1+rng.IntN(3)] {
			q.Given = q.Given.With(pag.Node(z)).Minus(q.Do)
		}
		queries = append(queries, q)
	}
	return queries
}

// Each round makes a new class and asks it one query.
func BenchmarkClass(b *testing.B) {
	for _, size := range []int{10, 50, 200} {
		rng := rand.New(rand.NewPCG(1, 4))
		w := newWorld(synth.Random(rng, synth.Spec{Observed: size, Hidden: size / 10, Degree: 3}))
		queries := w.causalQueries(rng, 50)
		order, _ := w.MAG().CausalOrder()
		tiers := must(knowledge.New(w.Names(), knowledge.Statements{Tiers: []pag.Set{pag.SetOf(order[:size/3]...), pag.SetOf(order[size/3:]...)}}))
		run := func(name string, k *knowledge.Knowledge, ask func(*identify.Class, identify.Query)) {
			b.Run(fmt.Sprintf("%s/nodes=%d", name, size), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					ask(must(identify.NewClass(w.p, k)), queries[i%len(queries)])
				}
			})
		}
		run("Identify", nil, func(c *identify.Class, q identify.Query) { must(c.Identify(q)) })
		run("IdentifyWithTiers", tiers, func(c *identify.Class, q identify.Query) { must(c.Identify(q)) })
		run("Suggest", tiers, func(c *identify.Class, q identify.Query) { c.Suggest(q) })
	}
}
