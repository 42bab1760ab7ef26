package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag/graphfile"
)

func TestFitRejectsTrueGraphsAtNoMoreThanItsLevel(t *testing.T) {
	const models, level = 600, 0.05
	path := filepath.Join(t.TempDir(), "dag.txt")
	rejected := 0
	for seed := range uint64(models) {
		rng := rand.New(rand.NewPCG(seed, 0))
		m := synth.Random(rng, synth.Spec{Observed: 8, Hidden: 2, Family: synth.Family(seed % 3)})
		var graph, data, out, errs strings.Builder
		rows := []int64{100, 500, 5000}[rng.IntN(3)]
		if err := errors.Join(
			graphfile.Write(&graph, graphfile.File{Graph: m.DAG(), Hidden: m.Hidden}, graphfile.Tetrad),
			os.WriteFile(path, []byte(graph.String()), 0o600),
			m.Net.WriteSample(t.Context(), &data, dataset.CSV, rng, bayesnet.Sampling{Rows: rows, Hidden: m.Hidden}),
		); err != nil {
			t.Fatal(err)
		}
		Main(t.Context(), []string{"fit", path, "-", "--json", "--alpha", fmt.Sprint(level)}, strings.NewReader(data.String()), &out, &errs)
		var fit fitOutput
		if err := json.Unmarshal([]byte(out.String()), &fit); err != nil || fit.Tests == 0 {
			t.Fatalf("seed %d: got %s%s", seed, &out, &errs)
		}
		if !*fit.Fits {
			rejected++
		}
	}
	if t.Logf("rejected %d of %d", rejected, models); rejected > models*level {
		t.Errorf("that is more than the level of %v", level)
	}
}
