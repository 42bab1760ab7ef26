package robustness

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// job asks what X does to Y.
type job struct {
	Inputs
	halves []*pag.Graph
}

// newJob draws rows from a DAG whose node L, if it has one, is hidden, and believes a PAG.
func newJob(truth string, rows int, believed string) *job {
	rng, dag := rand.New(rand.NewPCG(1, 1)), must(pag.Parse(truth))
	hidden, _ := dag.Lookup("L")
	j := &job{Inputs: Inputs{Table: synth.OnGraph(rng, dag, hidden, synth.Spec{Levels: []int{2}}).Sample(rng, rows), Level: 0.95}}
	j.PAG = j.graph(believed)
	return j
}

func (j *job) graph(edges string) *pag.Graph {
	return must(pag.Parse(strings.Join(j.Table.Names(), "; ") + "; " + edges))
}

func (j *job) node(name string) pag.Node { return pag.Node(slices.Index(j.Table.Names(), name)) }

func (j *job) with(change func(*job)) *job {
	change(j)
	return j
}

func (j *job) knowing(s knowledge.Statements) { j.Knowledge = must(knowledge.New(j.Table.Names(), s)) }

func (j *job) randomised(partial bool) {
	j.knowing(knowledge.Statements{
		Tiers: []pag.Set{pag.SetOf(j.node("A")), pag.SetOf(j.node("X"))}, Assignments: []knowledge.Assignment{{Variable: j.node("X"), Partial: partial}},
	})
}

func (j *job) assess(t *testing.T, checks []check) (*Assessment, Judgement) {
	t.Helper()
	j.Test = citest.New(j.Table, citest.ChiSquared, 0.01)
	e := must(Gather(t.Context(), j.Inputs))
	for _, half := range j.halves {
		e.AddHalfSample(half)
	}
	q := Question{Query: identify.Query{Do: pag.SetOf(j.node("X")), Outcome: pag.SetOf(j.node("Y"))}, Fits: estimate.NewFits(estimate.Sample{Table: j.Table})}
	q.Targets = must(estimate.EffectTargets(j.Table, q.Query, nil))
	q.EstimatorFor = func(q identify.Query, answer identify.Answer) estimate.Estimator {
		if len(answer.Adjustments) == 0 {
			return estimate.PlugIn(q, answer.Formula)
		}
		return estimate.Adjustment{Of: q, Covariates: answer.Adjustments[0], Logged: j.Table.Logged(dataset.Var(j.node("X")))}
	}
	a := must(assess(t.Context(), e, q, checks))
	return a, must(a.Judge(t.Context(), q.Targets[:4]))
}

const (
	twoCauses    = "A --> X; B --> X; X --> Y"
	twoCausesPAG = "A o-> X; B o-> X; X --> Y"
)

func TestEachCheckAloneCatchesItsFault(t *testing.T) {
	sound := func() *job { return newJob(twoCauses, 100_000, twoCausesPAG) }
	if _, j := sound().assess(t, checks); j.Status != result.Identified {
		t.Fatalf("a sound answer is %s: %v", j.Status, j.Doubts)
	}
	trial := func() *job { return newJob("A --> Y; X --> Y", 20_000, "A o-> Y; X o-> Y") }
	for _, fault := range []struct {
		check string
		code  result.Code
		job   *job
	}{
		{"logged probabilities", "probabilities_disputed", trial().with(func(j *job) {
			f := *j.Table.Frame(0, 1, 2)
			f.Columns = slices.Clone(f.Columns)
			f.Columns[j.node("X")].Probabilities = slices.Repeat([]float64{0.1}, f.Len())
			j.Table = must(dataset.FromFrame(f))
			j.randomised(true)
		})},
		{"inexact assignments", inexactAssignment, trial().with(func(j *job) {
			j.randomised(true)
			j.HiddenOdds = map[pag.Node]float64{j.node("X"): 2}
		})},
		{"assignments", AssignmentDisputed, sound().with(func(j *job) { j.randomised(false) })},
		{"diagram", "missing_edge", newJob(twoCauses+"; A --> Y", 100_000, twoCausesPAG).with(func(j *job) {
			j.Diagram = must(identify.NewDiagram(j.Table.Names(), pag.DiagramOf(j.graph(twoCauses))))
		})},
		{"copies", copiedTreatment, sound().with(func(j *job) { j.Copies = pag.SetOf(j.node("X")) })},
		{"budget", "search_cut_short", sound().with(func(j *job) {
			j.Learned = &discovery.Result{Unfinished: []pag.Pair{{A: j.node("A"), B: j.node("Y")}}}
		})},
		{"fit", misfit, newJob(twoCauses+"; A --> Y", 100_000, twoCausesPAG)},
		{"witnesses", weakMarks, newJob(twoCauses, 300, twoCausesPAG)},
		{"witnesses", weakWitness, newJob("A; X --> Y", 5_000, "A o-o X; X o-o Y").with(func(j *job) {
			j.knowing(knowledge.Statements{Tiers: []pag.Set{pag.SetOf(j.node("A")), pag.SetOf(j.node("X"))}})
		})},
		{"no effect", unprovenZero, newJob("A --> X; Y --> X", 3_000, "A o-> X; Y o-> X")},
		{"half-samples", "unstable", sound().with(func(j *job) { j.halves = []*pag.Graph{j.graph("A o-o X; X o-o Y")} })},
	} {
		if _, j := fault.job.assess(t, checks); j.Status != result.Uncertain || j.Doubts[0].Reason.Code != fault.code {
			t.Errorf("%s: got %s for %v", fault.check, j.Status, j.Doubts)
		}
		others := slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return c.name == fault.check })
		if _, j := fault.job.assess(t, others); j.Status != result.Identified {
			t.Errorf("without the check of %s the answer is still %s: %v", fault.check, j.Status, j.Doubts)
		}
	}
}

func TestWitnessesSpeakToTheOutcomeOrToEachStepTowardsIt(t *testing.T) {
	for truth, want := range map[string]string{
		twoCauses: "A, B on Y",
		"A --> X; B --> X; X --> M; M --> Y; A --> Y; B --> Y": "A, B on M",
	} {
		dag := must(pag.Parse(truth))
		j := newJob(truth, 100_000, "")
		j.PAG = pag.Class(dag)
		a, judged := j.assess(t, checks)
		if judged.Status != result.Identified || len(a.Witnesses) != 1 {
			t.Fatalf("%s: %s for %v, with %d witnesses", truth, judged.Status, judged.Doubts, len(a.Witnesses))
		}
		if w := a.Witnesses[0]; w.Variables.InCommas(a.Names())+" on "+w.Effect.InCommas(a.Names()) != want {
			t.Errorf("%s: got %+v, want %s", truth, w.Witnesses, want)
		}
	}
}

func TestACovariateThatMayBeAMediatorIsHeldBothWays(t *testing.T) {
	// So few rows cannot tell whether M is a confounder or a mediator.
	j := newJob("A --> X; M --> X; M --> Y; X --> Y", 300, "A o-> X; M o-> X; M --> Y; X --> Y")
	j.knowing(knowledge.Statements{Tiers: []pag.Set{pag.SetOf(j.node("A")), pag.SetOf(j.node("X"), j.node("M")), pag.SetOf(j.node("Y"))}})
	a, judged := j.assess(t, checks)
	if m := j.node("M"); judged.Status != result.Identified || !a.Estimator.Variables().Has(m) || len(a.Others) != 1 || a.Others[0].Variables().Has(m) {
		t.Errorf("%s for %v, by %v and %v", judged.Status, judged.Doubts, a.Estimator, a.Others)
	}
}

func TestATableOfWeakLinksNeedsProofOfWhatCameFirst(t *testing.T) {
	// Each weak link of a witness to Y passes its own test, and together they do not.
	weakLinks := func(direct float64) *job {
		f := dataset.Frame{}
		for _, name := range []string{"A", "B", "X", "Y"} {
			f.Columns = append(f.Columns, dataset.FrameColumn{Column: dataset.Column{Name: name, Labels: []string{"no", "yes"}}})
		}
		for cell := range 16 {
			v := [4]float64{float64(cell & 1), float64(cell >> 1 & 1), float64(cell >> 2 & 1), float64(cell >> 3)}
			chance := func(of, p float64) float64 { return of*p + (1-of)*(1-p) }
			f.Counts = append(f.Counts, int64(2500*chance(v[2], 0.2+0.3*v[0]+0.3*v[1])*chance(v[3], 0.3+0.3*v[2]+direct*(v[0]+v[1]))))
			for i := range v {
				f.Columns[i].Codes = append(f.Columns[i].Codes, dataset.Level(v[i]))
			}
		}
		j := &job{Inputs: Inputs{Table: must(dataset.FromFrame(f)), Level: 0.95}}
		j.PAG = j.graph(twoCausesPAG)
		return j
	}
	if _, j := weakLinks(0).assess(t, checks); j.Status != result.Identified {
		t.Errorf("without weak links: %s for %v", j.Status, j.Doubts)
	}
	if _, j := weakLinks(0.032).assess(t, checks); j.Status != result.Uncertain || j.Doubts[0].Reason.Code != weakMarks {
		t.Errorf("with weak links: %s for %v", j.Status, j.Doubts)
	}
}
