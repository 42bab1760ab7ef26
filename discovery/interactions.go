package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// withInteractions returns the knowledge with more direct causes for each interaction at which a test rejects a MAG.
// A covariance cannot see a product or a parity, and neither can a search that adds one edge at a time.
func (s *search) withInteractions(m *moments.Moments, mag *pag.Graph, level float64) (*knowledge.Knowledge, error) {
	suspects := m.Interactions(s.Workers)
	rejected := make([]bool, len(suspects))
	s.walks(mag)
	defer s.budget.Reserve(7)()
	_, err := s.each(s.ctx, Refinement, 0, len(suspects), func(w *worker, i int) {
		// The triple needs more edges unless it is a triangle or a collider.
		t := suspects[i].Nodes.Nodes()
		for j, z := range t {
			x, y := t[(j+1)%3], t[(j+2)%3]
			if mag.Adjacent(x, y) || rejected[i] {
				continue
			}
			given := w.separator(mag, x, y).With(z)
			if w.walk() && mag.Separated(pag.SetOf(x), pag.SetOf(y), given) {
				rejected[i] = w.test(x, y, given.Nodes()...).P <= level/float64(mag.Len())
			}
		}
	})
	known := s.Knowledge
	order, _ := mag.CausalOrder()
	var placed []pag.Set
	for i, t := range suspects {
		if rejected[i] && !slices.Contains(placed, t.Nodes) {
			known, placed = s.place(t, order, known), append(placed, t.Nodes)
		}
	}
	return known, err
}

// place returns the knowledge with edges from two nodes of an interaction to the third, as far as it allows them.
// If the data and the knowledge leave open which is the effect, it joins all three, which claims no direction.
func (s *search) place(t moments.Interaction, order []pag.Node, known *knowledge.Knowledge) *knowledge.Knowledge {
	into := func(k *knowledge.Knowledge, effect pag.Node, causes pag.Set) (more *knowledge.Knowledge, ok bool) {
		var links []knowledge.Link
		for cause := range causes.All() {
			links = append(links, knowledge.Link{From: cause, To: effect})
		}
		more, contradiction := knowledge.New(s.g.Names(), k.Statements().With(knowledge.Statements{DirectCauses: links}))
		return more, contradiction == nil
	}
	effects := slices.DeleteFunc(slices.Clone(order), func(v pag.Node) bool {
		if !t.Nodes.Has(v) {
			return true
		}
		_, ok := into(known, v, t.Nodes.Without(v))
		return !ok
	})
	if slices.ContainsFunc(effects, t.Effects.Has) {
		effects = slices.DeleteFunc(effects, func(v pag.Node) bool { return !t.Effects.Has(v) })
	}
	for causes := t.Nodes; len(effects) > 0 && causes.Len() > 1; effects = effects[:len(effects)-1] {
		last := effects[len(effects)-1]
		causes = causes.Without(last)
		if more, ok := into(known, last, causes); ok {
			known = more
		}
	}
	return known
}
