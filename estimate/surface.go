package estimate

import (
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// surface is the range of an estimand at each row of a grid.
type surface struct {
	grid
	source source
	ranges []Interval
}

// source computes the ranges under the sample's present weights.
type source interface{ fill(s *surface) }

func newSurface(g grid, from source) *surface {
	return &surface{g, from, make([]Interval, g.do.size*g.given.size*g.outcome.size)}
}

// surface lays e out over the given combinations of its conditions.
func (e Estimand) surface(s *sample, given axis) (*surface, error) {
	g := grid{everyLevel(s.table, e.query.Do), given, everyLevel(s.table, e.query.Outcome)}
	switch e.method {
	case byFormula:
		return newPlugIn(s, g, e.formula)
	case byBoundsThrough:
		return newThrough(s, g, e)
	default:
		return newBounds(s, g, e.unaffected), nil
	}
}

func (s *surface) update() { s.source.fill(s) }

func (s *surface) block(b int) []Interval { return s.ranges[b*s.outcome.size:][:s.outcome.size] }

// total adds up the ranges of the outcomes of a block.
func total(block []Interval) (sum Interval) {
	for _, r := range block {
		sum.add(1, r)
	}
	return sum
}

// completeFromBelow sets the upper limits of a distribution from its lower
// ones: any outcome may have all the mass that they leave over.
func completeFromBelow(block []Interval) {
	mass := total(block).Low
	rest := lacking(mass)
	for i := range block {
		if mass > 1+rounding {
			block[i].Low /= mass
		}
		block[i].High = block[i].Low + rest
	}
}

// untried reports, for each block of g, whether no row has its treatments and conditions.
func untried(s *sample, g grid) []bool {
	blocks := g.blocks()
	none := make([]bool, blocks.size)
	for b, cell := range blocks.find(s.tally(blocks.set()).cells) {
		none[b] = cell < 0
	}
	return none
}

// plugIn is the source of [PlugIn].
type plugIn struct {
	circuit circuit
	values  []float64
	cell    []int32 // of each row, among values
}

func newPlugIn(s *sample, g grid, f formula.Formula) (*surface, error) {
	p := &plugIn{circuit: circuit{sample: s}}
	root, err := p.circuit.compile(normalised(f, g.outcome.set()))
	if err != nil {
		return nil, err
	}
	p.values, p.cell = root.values, g.rows().find(root.cells)
	return newSurface(g, p), nil
}

func (p *plugIn) fill(s *surface) {
	p.circuit.run()
	for row, cell := range p.cell {
		s.ranges[row].Low = lookUp(p.values, cell)
	}
	for b := range s.do.size * s.given.size {
		completeFromBelow(s.block(b))
	}
}

// bounds is the source of [Bounds]. With U the unaffected conditions,
//
//	P(y | do(x), z) ≥ n(x,y,z) / (n(x,z) + n(u) − n(x,u)):
//
// at worst, each unit of the stratum that did not get x would show z but not y.
type bounds struct{ xyz, xz, u, xu column }

// column reads a tally at each combination of an axis.
type column struct {
	*tally
	cell []int32
}

func (s *sample) column(at axis, over pag.Set) column {
	t := s.tally(over)
	return column{t, at.find(t.cells)}
}

func (c column) at(i int) float64 { return lookUp(c.n, c.cell[i]) }

func newBounds(s *sample, g grid, unaffected pag.Set) *surface {
	rows, blocks := g.rows(), g.blocks()
	return newSurface(g, &bounds{
		xyz: s.column(rows, rows.set()), xz: s.column(blocks, blocks.set()),
		xu: s.column(blocks, unaffected.Union(g.do.set())), u: s.column(blocks, unaffected),
	})
}

func (m *bounds) fill(s *surface) {
	for b, cell := range m.xz.cell {
		block := s.block(b)
		clear(block)
		if cell >= 0 {
			most := m.xz.padded[cell] + max(0, m.u.at(b)-m.xu.at(b))
			for y := range block {
				block[y].Low = m.xyz.at(b*len(block)+y) / most
			}
		}
		completeFromBelow(block)
	}
}
