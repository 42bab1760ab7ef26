package learner

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	maxTrees     = 200
	learningRate = 0.6
	// maxRoots is the number of strong covariates whose interactions are sought.
	maxRoots = 6
)

// booster adds trees to a regression by Newton boosting (Friedman 2001; Chen and Guestrin 2016).
//
// The regression leaves no main effect for a greedy first split to follow to an interaction. So
// trees are also grown below a split of each strong covariate, where its effect is high against low.
type booster struct {
	grower
	trees     []tree
	shortlist []int // the strong features, and those that a tree has used
}

// boost stops early: when no root leads to a tree that gains more than chance would.
func (t *training) boost(ctx context.Context, r *regression) ([]tree, error) {
	n, p := len(t.link), len(t.features)
	if n == 0 || p == 0 {
		return nil, nil
	}
	b := &booster{grower: grower{
		training: t, orders: make([][][]uint8, p), histograms: make([][maxLeaves / 2]histogram, p),
		whole: make([]histogram, p), current: make([]bool, p), leaves: make([]uint8, n),
		sorted: make([]int32, n), gathered: make([]moments, n/2), bins: make([]uint8, n/2),
	}}
	all := make([]int, p)
	for j, f := range t.features {
		if all[j] = j; f.ordered {
			b.orders[j] = [][]uint8{orderBy(f.bins, func(bin uint8) float64 { return float64(bin) })}
		}
	}
	roots := append([]*root{nil}, b.strongest(r)...)
	for len(roots) > 0 && len(b.trees) < maxTrees {
		var fruitful []*root
		for _, root := range roots {
			before := len(b.trees)
			for features := all; len(b.trees) < before+maxTrees/10 && ctx.Err() == nil && b.add(root, features); {
				features = b.shortlist
			}
			if len(b.trees) > before {
				fruitful = append(fruitful, root)
			}
		}
		roots = fruitful
	}
	return b.trees, ctx.Err()
}

// root is a feature with its bins in the order of its effect.
type root struct {
	feature  int
	order    []uint8
	below    []float64 // the share of the rows before each place in the order
	strength float64   // the deviance that its effect explains
	uses     int
}

// next returns a split at the median, and then at other quantiles, spread out by the golden ratio.
func (r *root) next() *split {
	if r == nil {
		return nil
	}
	_, fraction := math.Modf(0.5 + float64(float64(r.uses)*(math.Phi-1)))
	r.uses++
	share, cut := 0.15+float64(0.7*fraction), 1
	for at, below := range r.below {
		if below > 0 && math.Abs(below-share) < math.Abs(r.below[cut]-share) {
			cut = at
		}
	}
	return new(splitAt(r.feature, r.order, cut))
}

func (b *booster) strongest(r *regression) (roots []*root) {
	for _, e := range r.shared {
		h, bins := &b.whole[e.feature], len(e.values)
		h.accumulate(bins, b.codes[e.feature], b.moments)
		b.current[e.feature] = true
		root := &root{feature: e.feature, order: orderBy(bins, func(bin uint8) float64 { return e.values[bin] })}
		var seen, sum, squares float64
		information := h.sum(bins).h
		for _, bin := range root.order {
			root.below = append(root.below, seen/information)
			seen += h[bin].h
			sum += float64(h[bin].h * e.values[bin])
			squares += float64(h[bin].h * e.values[bin] * e.values[bin])
		}
		if root.strength = (squares - sum*sum/information) / b.dispersion; root.strength > cutCost {
			roots = append(roots, root)
		}
	}
	slices.SortStableFunc(roots, func(a, b *root) int { return cmp.Compare(b.strength, a.strength) })
	roots = roots[:min(len(roots), maxRoots)]
	for _, root := range roots {
		b.shortlist = append(b.shortlist, root.feature)
		b.orders[root.feature] = append(b.orders[root.feature], root.order)
	}
	return roots
}

// add grows a tree on some features, and keeps it if it gains more than chance would.
// A leaf is judged by its own dispersion, so that a few extreme outcomes make no tree.
func (b *booster) add(root *root, features []int) bool {
	splits, cost := b.grow(root.next(), features)
	if len(splits) <= int(bit(root != nil)) {
		return false
	}
	var sums [maxLeaves]moments
	var squares [maxLeaves]float64
	for i, leaf := range b.leaves {
		m := b.moments[i]
		sums[leaf%maxLeaves] = sums[leaf%maxLeaves].plus(m)
		squares[leaf%maxLeaves] += m.g * m.g / b.weights[i]
	}
	grown, gain := tree{splits: splits}, 0.0
	for leaf, m := range sums {
		dispersion := max(b.dispersion, squares[leaf]/(m.h+leafRidge))
		gain += m.fit() / dispersion
		grown.values[leaf] = clamp(learningRate*m.g/(m.h+leafRidge*dispersion/b.dispersion), b.longestStep())
	}
	if gain < max(cost, b.negligible()) {
		return false
	}
	for _, s := range splits {
		if !slices.Contains(b.shortlist, s.feature) {
			b.shortlist = append(b.shortlist, s.feature)
		}
	}
	b.trees = append(b.trees, grown)
	addLookup(b.link, b.leaves, grown.values[:])
	b.refresh()
	clear(b.current)
	return true
}
