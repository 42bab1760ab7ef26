package pipelines_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/result"
)

func TestAPopulationGivesExactEffectsAndTrueBounds(t *testing.T) {
	rng := seeded(1)
	identified, bounded, tightened := 0, 0, 0
	for i := range 80 {
		m := synth.Random(rng, synth.Spec{Observed: 6, Hidden: i % 3, Family: synth.Family(i % 2)})
		p := bind(t, m.Population(), "uncertainty: {resamples: 0}\n"+randomQueries(rng, m, 9))
		for j, answer := range analyse(t, p).Queries {
			q := p.Queries[j]
			if identifiable := must(identify.CIDP(m.PAG(), q.Query)).Formula != nil; identifiable != (answer.Status == result.Identified) {
				t.Fatalf("%s: %+v is %s: %v", m.DAG(), q, answer.Status, answer.Reasons)
			}
			for k, truth := range truths(m, p, q, answer) {
				e := answer.Effects[k]
				if e.Interval != nil || e.Estimate != nil && math.Abs(*e.Estimate-truth) > 1e-6 || e.Estimate == nil && !holds(e.Bounds, truth) {
					t.Fatalf("%s: %+v gives %+v, want %v", m.DAG(), q, e, truth)
				}
			}
			if answer.Status == result.Identified {
				identified++
				continue
			}
			// Without the graph, bounds are at least as wide as the share of units with another treatment.
			untreated := 1 - float64(p.Table.Count(dataset.Var(q.Do.Nodes()[0])).N[0])/float64(p.Table.Total())
			if bounded++; q.Given.Empty() && width(answer.Effects[0].Bounds) < untreated/2 {
				tightened++
			}
		}
	}
	if identified < 200 || bounded < 200 || tightened < bounded/10 {
		t.Errorf("%d answers were identified and %d bounded, %d of them to half the plain width", identified, bounded, tightened)
	}
}

func TestIdentifiedContrastsOfRealEffectsSeldomMiss(t *testing.T) {
	for family, least := range map[synth.Family]float64{synth.Logistic: 0.75, synth.Dense: 0.3} {
		rng := seeded(2)
		var claims, misses, identifiable float64
		var widths []float64
		for range 40 {
			m := synth.Random(rng, synth.Spec{Observed: 7, Hidden: 1, Family: family})
			p := bind(t, m.Sample(rng, 30_000), "uncertainty: {resamples: 40}\n"+randomQueries(rng, m, 30))
			for j, answer := range analyse(t, p).Queries {
				exact, c := truths(m, p, p.Queries[j], answer), answer.Contrasts[0]
				truth := exact[len(exact)-len(answer.Contrasts)] - exact[0]
				if math.Abs(truth) <= 0.02 {
					continue
				}
				if must(identify.CIDP(m.PAG(), p.Queries[j].Query)).Formula != nil {
					identifiable++
				}
				if answer.Status == result.Identified {
					if claims, widths = claims+1, append(widths, width(c.Interval)); !holds(c.Interval, truth) {
						misses++
					}
				}
			}
		}
		if slices.Sort(widths); misses > 2+0.07*claims || claims < least*identifiable || widths[len(widths)/2] > map[synth.Family]float64{synth.Logistic: 0.1, synth.Dense: 0.17}[family] {
			t.Errorf("family %d: %v misses among %v claims, of %v identifiable effects, with a median width of %.3f", family, misses, claims, identifiable, widths[len(widths)/2])
		}
	}
}

func TestWorkersAndReplicatesFromElsewhereChangeNoByte(t *testing.T) {
	rng := seeded(3)
	m := synth.Random(rng, synth.Spec{Observed: 12, Hidden: 2})
	p := bind(t, m.Sample(rng, 3000), "uncertainty: {resamples: 10, half_samples: 10}\n"+randomQueries(rng, m, 20))
	encode := func(o pipelines.Options) []byte { return must(must(pipelines.Analyse(t.Context(), p, o)).Encode()) }

	var sent []pipelines.Replicate
	blocks := slices.Concat(must(pipelines.Replicates(t.Context(), p, 0, 3, pipelines.Options{})), must(pipelines.Replicates(t.Context(), p, 3, 10, pipelines.Options{})))
	if err := json.Unmarshal(must(json.Marshal(blocks)), &sent); err != nil {
		t.Fatal(err)
	}
	want := encode(pipelines.Options{Workers: 1})
	if !bytes.Equal(encode(pipelines.Options{Workers: 3}), want) || !bytes.Equal(encode(pipelines.Options{Replicates: sent}), want) {
		t.Error("the bytes differ")
	}
	if !bytes.Equal(must(must(result.Decode(want)).Encode()), want) {
		t.Error("the result does not survive decoding")
	}
	if _, err := pipelines.Analyse(t.Context(), p, pipelines.Options{Replicates: sent[1:]}); err == nil {
		t.Error("a missing replicate went unnoticed")
	}
}

func TestAVerdictIgnoresColumnOrderAndTheOtherQueries(t *testing.T) {
	rng := seeded(4)
	for range 10 {
		m := synth.Random(rng, synth.Spec{Observed: 6, Hidden: 1})
		table, queries := m.Sample(rng, 3000), randomQueries(rng, m, 8)
		p := bind(t, table.Select(4, 2, 5, 0, 3, 1), "uncertainty: {resamples: 6, half_samples: 6}\n"+queries)
		p.Queries = p.Queries[4:]
		want := run(t, table, "uncertainty: {resamples: 6, half_samples: 6}\n"+queries).Queries[4:]
		for i, got := range analyse(t, p).Queries {
			if got.Status != want[i].Status || *got.Stability != *want[i].Stability {
				t.Fatalf("got %+v, want %+v", got.Verdict, want[i].Verdict)
			}
		}
	}
}

func TestCancellingEndsEveryPhase(t *testing.T) {
	p := bind(t, model(1, "A --> C; B --> C; C --> D").Sample(seeded(5), 5000), "queries: [{do: C, outcome: D}]\nuncertainty: {half_samples: 2}")
	for _, phase := range []discovery.Phase{discovery.Skeleton, discovery.Refinement, pipelines.Checking, pipelines.HalfSamples, pipelines.Answering} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := pipelines.Analyse(ctx, p, pipelines.Options{Progress: func(p discovery.Progress) {
			if p.Phase == phase {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("in the phase %s: got %v", phase, err)
		}
	}
}
