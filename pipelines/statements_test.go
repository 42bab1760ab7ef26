package pipelines_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

func TestADeclaredInstrumentIsNoProofThatNothingIsHidden(t *testing.T) {
	// Y is independent of Z given X here, as it can be in a sample whatever the truth is.
	table := counted("Z X Y", "a a a 560", "a a b 240", "a b a 100", "a b b 100", "b a a 140", "b a b 60", "b b a 400", "b b b 400")
	stated, drawn := run(t, table, xOnY+trial+monotone).Queries[0], run(t, table, xOnY+"knowledge:\n  diagram: [Z --> X --> Y, X <-> Y]\n"+monotone).Queries[0]
	if stated.Status != result.NotIdentified || stated.Contrasts[1].Compliers == nil || !reflect.DeepEqual(stated.Contrasts, drawn.Contrasts) {
		t.Errorf("the statements give %s and %+v, and the diagram %s and %+v", stated.Status, stated.Contrasts[1], drawn.Status, drawn.Contrasts[1])
	}
}

func TestStatementsIdentifyWhatTheirDiagramDoes(t *testing.T) {
	m := model(1, "X --> M; M --> Y; L --> X; L --> Y")
	table := m.Sample(seeded(1), 2_000)
	const frontDoor = "knowledge: {tiers: [[X], [M], [Y]], not_direct_causes: [[X, Y]], assignments: [{variable: M, depends_on: [X]}]}"
	stated, drawn := run(t, table, xOnY+frontDoor).Queries[0], run(t, table, xOnY+"knowledge: {diagram: [X --> M --> Y, X <-> Y]}").Queries[0]
	if stated.Status != result.Identified || stated.Basis != string(identify.ByStatements) || math.Abs(*stated.Contrasts[0].Estimate-*drawn.Contrasts[0].Estimate) > 1e-9 {
		t.Errorf("the statements give %+v, and the diagram %+v", stated.Verdict, drawn.Verdict)
	}
}

func TestAGivenGraphIsTrustedAsALearnedOneIs(t *testing.T) {
	table := model(1, "A --> X; B --> X; X --> Y").Sample(seeded(1), 20_000)
	learned, p := run(t, table, xOnY).Queries[0], bind(t, table, xOnY)
	p.Graph = given(table, "A o-> X; B o-> X; X --> Y")
	if q := analyse(t, p).Queries[0]; len(q.Witnesses) != 1 || !reflect.DeepEqual(q, learned) {
		t.Errorf("the given graph gives %+v, and the learned one %+v", q, learned)
	}
}

func TestAnAdjustedSequenceAllowsForWhatComesBetween(t *testing.T) {
	m := model(3, "A --> X1; A --> Y; X1 --> M; M --> X2; M --> Y; X1 --> X2; X1 --> Y; X2 --> Y; A --> X2; A --> M")
	p := bind(t, m.Population(), "queries: [{do: [X1, X2], outcome: Y}]\nknowledge: {tiers: [[A], [X1], [M], [X2], [Y]]}")
	q := analyse(t, p).Queries[0]
	exact, c := truths(m, p, p.Queries[0], q), q.Contrasts[len(q.Contrasts)-1]
	if want := exact[len(exact)-1] - exact[1]; q.Status != result.NotIdentified || math.Abs(*c.Adjusted.Estimate-want) > 1e-6 || math.Abs(*c.Naive-want) < 0.01 {
		t.Errorf("%s, adjusted for %v: %v, want %v; the naive value is %v", q.Status, q.Adjustment.Covariates, *c.Adjusted.Estimate, want, *c.Naive)
	}
}

func TestAdjustedNeverHoldsALaterTierFixed(t *testing.T) {
	// By the graph, X does not cause C.
	table := model(1, "X --> Y; C --> Y; A --> X").Population()
	if q := run(t, table, xOnY+"knowledge: {tiers: [[X], [C], [Y]]}").Queries[0]; q.Status != result.NotIdentified || slices.Contains(q.Adjustment.Covariates, "C") {
		t.Errorf("%s, adjusted for %v", q.Status, q.Adjustment.Covariates)
	}
}

func TestAdjustedDoesNotHoldAnEffectFixedOnAWeakMark(t *testing.T) {
	// W is noise, so nothing in the data backs the arrowhead that puts M before X.
	table := drawn("W,X,M,Y", 4000, func(rng *rand.Rand, _ int) string {
		x := coin(rng, 0.5)
		m := x * coin(rng, 0.9)
		return fmt.Sprintf("%d,%d,%d,%.2f", coin(rng, 0.5), x, m, float64(x)+rng.NormFloat64())
	})
	p := must(prepared(t, table, "", xOnY))
	p.Graph = given(p.Table, "W o-> X; M o-> X; X --> Y")
	q := analyse(t, p).Queries[0]
	if c := q.Contrasts[0].Adjusted; q.Status != result.Uncertain || slices.Contains(q.Adjustment.Covariates, "M") || !holds(c.Interval, *q.Contrasts[0].Naive) || width(c.Interval) > 0.2 {
		t.Errorf("%s, adjusted for %v: %v", q.Status, q.Adjustment.Covariates, c.Interval)
	}
}
