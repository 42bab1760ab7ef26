package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery/internal/refine"
	"github.com/dopag/dopag/pag"
)

// Learn runs FCI, makes its graph a legal PAG that obeys the knowledge, and then
// changes edges for as long as that raises the penalised likelihood. One wrong
// test can mislead FCI about many marks; the likelihood weighs all the evidence at once.
// The table must be the test's, and have no missing values.
func Learn(ctx context.Context, t *dataset.Table, test citest.Test, o Options) (*Result, error) {
	for v := range dataset.Var(t.Width()) {
		if t.MissingRows(v) > 0 {
			return nil, fmt.Errorf("column %s has missing values; learn from the table's complete rows", t.Name(v))
		}
	}
	if t.Width() == 0 {
		return nil, errors.New("there are no variables to learn a graph of")
	}
	s := newSearch(ctx, test, o)
	found, err := s.fci()
	if err != nil {
		return nil, err
	}
	// A diagram cannot show selection bias, so there is nothing to repair such a graph to.
	if found.plain.HasSelection() {
		r := s.result(found.informed, found.plain.Graph)
		r.Class = s.restore(found.plain.Graph)
		return r, nil
	}
	refined := s.start(t, found.informed.Graph)
	var unsettled pag.Set
	if o.Refine {
		if unsettled, err = s.refine(refined, found.informed.Graph); err != nil {
			return nil, err
		}
	}
	mag := refined.Diagram().MAG(s.g.Names())
	for a := range unsettled.All() {
		for _, b := range mag.Neighbours(a) {
			s.unfinished[pag.PairOf(a, b)] = true
		}
	}
	if !o.Refine && pag.CheckPAG(found.plain.Graph) == nil && len(s.conflicts(found.plain.Graph)) == 0 {
		mag = pag.Member(found.plain.Graph)
	}
	if err := s.explainGaps(mag); err != nil {
		return nil, err
	}
	final := pag.OrientClass(mag)
	class := s.restore(final.Graph)
	s.Knowledge.Mark(final)
	final.Close()
	r := s.result(final, found.plain.Graph)
	r.Class, r.Repairs, r.refined = class, Changes(s.restore(found.informed.Graph), r.Graph), refined
	r.Overruled = s.overruled(mag)
	return r, nil
}

// refine improves the diagram. The score pays for every cell of a table, and so can drop an edge whose effect is
// simple and clear. One that no set came near to removing, nor the diagram's own separators, goes back for good.
func (s *search) refine(refined *refine.Search, found *pag.Graph) (unsettled pag.Set, err error) {
	level := refined.Level()
	clear := slices.DeleteFunc(s.strongestFirst(found), func(e pag.Edge) bool { return s.sepset(e.From, e.To).P > level })
	unsettled, err = refined.Improve(s.ctx, s.Budget)
	for a := (asker{search: s}); err == nil && unsettled.Empty(); {
		mag := refined.Diagram().MAG(s.g.Names())
		var back []pag.Edge
		var ends pag.Set // one edge at a node may explain the others
		clear = slices.DeleteFunc(clear, func(e pag.Edge) bool {
			x, y := e.From, e.To
			if mag.Adjacent(x, y) || ends.Has(x) || ends.Has(y) ||
				a.test(x, y, mag.Separator(x, y).Nodes()...).P > level || a.test(x, y, mag.Separator(y, x).Nodes()...).P > level {
				return false
			}
			back, ends = append(back, e), ends.With(x, y)
			return true
		})
		if len(back) == 0 {
			break
		}
		unsettled, err = refined.Keep(s.ctx, s.Budget, back)
	}
	return unsettled, err
}

func (s *search) strongestFirst(found *pag.Graph) []pag.Edge {
	edges := pag.Member(found).Edges()
	slices.SortStableFunc(edges, func(e, f pag.Edge) int {
		return cmp.Compare(s.strength(f.From, f.To), s.strength(e.From, e.To))
	})
	return edges
}

func (s *search) overruled(mag *pag.Graph) []Separation {
	var tests []Separation
	for _, e := range mag.Edges() {
		if set := s.sepset(e.From, e.To); set.separates() && !s.required(e.From, e.To) {
			tests = append(tests, Separation{pag.PairOf(s.order[e.From], s.order[e.To]), set.given.Relabel(s.order), set.Result})
		}
	}
	slices.SortStableFunc(tests, func(t, u Separation) int { return cmp.Compare(u.P, t.P) })
	return tests
}

// start turns FCI's graph into a diagram. Strong edges go in first, so a weak one gives way to break a cycle.
func (s *search) start(t *dataset.Table, found *pag.Graph) *refine.Search {
	data := refine.Data{Rows: float64(t.Total()), Entropy: func(nodes []pag.Node) float64 {
		vars := make([]dataset.Var, len(nodes))
		for i, n := range nodes {
			vars[i] = dataset.Var(s.order[n])
		}
		return t.Entropy(vars...)
	}}
	for _, n := range s.order {
		data.Levels = append(data.Levels, float64(len(t.Count(dataset.Var(n)).N)))
	}
	tests := func(a, b pag.Node) (marginal, nearest citest.Result) {
		return s.marginal[pairIndex(a, b)], s.sepset(a, b).Result
	}
	refined := refine.New(data, s.Knowledge, tests, s.Workers)
	refined.Report = func(done, total int) { s.report(Refinement, 0, done, total) }
	for _, e := range s.strongestFirst(found) {
		refined.Adopt(e)
	}
	return refined
}

// explainGaps gives each missing edge a set that separates its ends in the final MAG, with its test.
func (s *search) explainGaps(mag *pag.Graph) error {
	return s.each(Refinement, 0, mag.Len(), func(a *asker, i int) {
		y := pag.Node(i)
		connected := map[pag.Set]pag.Set{}
		for x := range y {
			stored := s.sepset(x, y)
			if _, ok := connected[stored.given]; !ok {
				connected[stored.given] = mag.Connected(pag.SetOf(y), stored.given)
			}
			if mag.Adjacent(x, y) || !connected[stored.given].Has(x) {
				continue
			}
			given := mag.Separator(x, y)
			*stored = sepset{given, a.test(x, y, given.Nodes()...)}
		}
	})
}
