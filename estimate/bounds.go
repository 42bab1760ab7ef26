package estimate

import (
	"context"
	"fmt"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Bounds gives Manski's (1990) range for q, which holds in every causal diagram in which the
// treatments cause none of unaffected. Only the conditions among those matter.
func Bounds(q identify.Query, unaffected pag.Set) Estimator {
	return manski{q, unaffected.Intersect(q.Given)}
}

type manski struct {
	query      identify.Query
	unaffected pag.Set
}

func (e manski) Query() identify.Query { return e.query }

func (e manski) Variables() pag.Set { return e.query.Variables() }

func (e manski) Key() string { return fmt.Sprintf("bounds %q %q", e.query, e.unaffected) }

func (e manski) Fit(_ context.Context, s Sample) (Fit, error) { return newCellwise(e, s, pag.Set{}) }

func (e manski) distribution(c *counts, g grid) (*distribution, error) {
	return manskiDistribution(c, g, e.unaffected), nil
}

// manskiDistribution has, with U the unaffected conditions,
//
//	P(y | do(x), z) ≥ n(x,y,z) / (n(x,z) + n(u) − n(x,u)):
//
// at worst, each unit of the stratum that did not get x would show z but not y.
func manskiDistribution(c *counts, g grid, unaffected pag.Set) *distribution {
	d, rows, blocks := newDistribution(g), g.rows(), g.blocks()
	xyz, xz := c.column(rows, rows.set()), c.column(blocks, blocks.set())
	xu, u := c.column(blocks, unaffected.Union(g.do.set())), c.column(blocks, unaffected)
	d.update = func() {
		for b, cell := range xz.cell {
			block := d.block(b)
			clear(block)
			if cell >= 0 {
				most := xz.padded[cell] + max(0, u.at(b)-xu.at(b))
				for y := range block {
					block[y].Low = xyz.at(b*len(block)+y) / most
				}
			}
			completeFromBelow(block)
		}
	}
	return d
}
