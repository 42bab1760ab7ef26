package bayesnet_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(4, 4)) }

func TestSampleFollowsTheIntervention(t *testing.T) {
	const rows = 50_000
	rng := seeded()
	for range 30 {
		net := randomNetwork(rng, 5)
		do := bayesnet.Assignment{4: dataset.Level(len(net.Labels(4)) - 1)}
		exact := must(net.Infer(bayesnet.Query{Outcome: pag.SetOf(1, 2, 3), Do: do}))
		table := must(net.Sample(rng, bayesnet.Sampling{Rows: rows, Hidden: pag.SetOf(0), Do: do}))
		if table.Width() != 4 || table.Total() != rows || table.Where(3, do[4]).Total() != rows {
			t.Fatalf("got %d rows of %v, or some without the level that was set", table.Total(), table.Names())
		}
		for levels, p := range exact.All() {
			got := float64(table.Where(0, levels[0]).Where(1, levels[1]).Where(2, levels[2]).Total())
			if p == 0 && got > 0 || math.Abs(got-rows*p) > 2+5*math.Sqrt(rows*p) {
				t.Errorf("%v has %v rows, want about %v", levels, got, rows*p)
			}
		}
	}
}

func TestWriteSampleHoldsTheSameRows(t *testing.T) {
	net := student()
	want := must(net.Sample(seeded(), bayesnet.Sampling{Rows: 20_000})).Count(0, 1, 2, 3)
	for _, name := range []string{"rows.csv", "rows.arrow", "rows.parquet"} {
		var file bytes.Buffer
		withoutLetter := bayesnet.Sampling{Rows: 20_000, Hidden: pag.SetOf(4)}
		if err := net.WriteSample(t.Context(), &file, must(dataset.FormatOf(name)), seeded(), withoutLetter); err != nil {
			t.Fatal(err)
		}
		table, _, err := dataset.Read(t.Context(), &file, name, dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := table.Count(0, 1, 2, 3); table.Width() != 4 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s has the columns %v and the counts %v, want %v", name, table.Names(), got.N, want.N)
		}
	}
}

func TestBadSampling(t *testing.T) {
	net := student()
	for want, s := range map[string]bayesnet.Sampling{
		"at least 1 row":           {},
		"every variable is hidden": {Rows: 1, Hidden: net.DAG().All()},
		"no node 5":                {Rows: 1, Hidden: pag.SetOf(5)},
		"no node -1":               {Rows: 1, Do: bayesnet.Assignment{-1: 0}},
	} {
		_, err := net.Sample(seeded(), s)
		wantError(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := net.WriteSample(ctx, io.Discard, dataset.CSV, seeded(), bayesnet.Sampling{Rows: 1e15}); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v after cancelling", err)
	}
}

// The network is of the size of ALARM: 37 variables of 2 to 4 levels, and about 46 edges.
func BenchmarkWriteSample(b *testing.B) {
	const rows = 1_000_000
	net := synth.Random(seeded(), synth.Spec{Observed: 37, Degree: 2.5, Levels: []int{2, 3, 4}, Family: synth.Dirichlet}).Net
	for _, name := range []string{"arrow", "parquet", "csv"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := net.WriteSample(b.Context(), io.Discard, must(dataset.FormatOf("rows."+name)), seeded(), bayesnet.Sampling{Rows: rows}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
