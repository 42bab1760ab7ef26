package cellwise

import "github.com/dopag/dopag/pag"

// amongTreated turns P(y | do(x), z) into the same among the units that got the treatment x′, where the
// treatments cause none of z. By consistency, the units that did not get x hold the mass
//
//	m = P(y | do(x), z) − P(y, x | z).
//
// With two treatments those are the units that got x′. With more, the others may hold any part of m.
func amongTreated(c *counts, effect *distribution, got int) *distribution {
	d, rows, blocks := newDistribution(effect.grid), effect.rows(), effect.blocks()
	xyz, xz, z := c.column(rows, rows.Set()), c.column(blocks, blocks.Set()), c.column(d.given, d.given.Set())
	idle := d.do.Set().SubsetOf(effect.ignored)
	d.identified, d.beforeResampling, d.ignored = effect.identified && (idle || d.do.Size == 2), effect.beforeResampling, pag.Set{}
	if idle {
		d.ignored = effect.ignored
	}
	d.update = func() {
		effect.update()
		for b := range blocks.Size {
			block, own := d.block(b), got*d.given.Size+b%d.given.Size
			clear(block)
			switch all, treated := z.at(b%d.given.Size), xz.at(own); {
			case treated == 0:
			case idle || b == own:
				for y := range block {
					block[y].Low = xyz.at(own*len(block)+y) / xz.padded[xz.cell[own]]
				}
			default:
				// Units of x whose outcome is unknown may hold any part of m too.
				others := max(0, all-treated-xyz.sum(b*len(block), len(block)))
				for y, r := range effect.block(b) {
					block[y].Low = max(0, float64(r.Low*all)-xyz.at(b*len(block)+y)-others) / treated
				}
			}
			completeFromBelow(block)
		}
	}
	return d
}
