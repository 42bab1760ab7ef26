package learner

import (
	"context"
	"math"
	"slices"
)

const (
	learningRate = 0.7
	maxTrees     = 200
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
func (t *training) boost(ctx context.Context, strongest []*strong) ([]tree, error) {
	n, p := len(t.link), len(t.features)
	if n == 0 || p == 0 {
		return nil, nil
	}
	b := &booster{grower: grower{
		training: t, orders: make([][][]uint8, p), histograms: make([][maxLeaves / 2]histogram, p),
		leaves: make([]uint8, n),
		sorted: make([]int32, n), gathered: make([]moments, n/2), bins: make([]uint8, n/2),
	}}
	all := make([]int, p)
	for j, f := range t.features {
		if all[j] = j; f.ordered {
			b.orders[j] = [][]uint8{orderBy(f.bins, func(bin uint8) float64 { return float64(bin) })}
		}
	}
	roots := []*root{nil}
	for _, s := range strongest {
		if !slices.Contains(b.shortlist, s.feature) {
			roots, b.shortlist = append(roots, &root{strong: s}), append(b.shortlist, s.feature)
			b.orders[s.feature] = append(b.orders[s.feature], s.order)
		}
	}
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

// root is a strong feature that trees are grown below.
type root struct {
	*strong
	uses int
}

// next returns a split at the median, and then at other quantiles, spread out by the golden ratio.
func (r *root) next() *split {
	if r == nil {
		return nil
	}
	_, fraction := math.Modf(0.5 + float64(float64(r.uses)*(math.Phi-1)))
	r.uses++
	return r.splitNear(0.15 + float64(0.7*fraction))
}

// add grows a tree on some features, and keeps it if it gains more than chance would.
// A leaf is judged by its own dispersion, so that a few extreme outcomes make no tree.
func (b *booster) add(root *root, features []int) bool {
	splits, cost := b.grow(root.next(), features)
	// A given root only leads to an interaction. Growing again from the split below it, twice, puts both where they belong.
	for again := 0; b.final && root != nil && len(splits) > 1 && again < 2; again++ {
		splits, cost = b.grow(&splits[1], features)
		cost += cutCost
	}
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
	return true
}
