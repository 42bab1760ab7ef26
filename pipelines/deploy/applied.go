package deploy

import (
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
)

// Applied describes the table that a policy wrote.
type Applied struct {
	Rows    int64            `json:"rows"`
	Actions map[string]int64 `json:"actions"`
	// Means has that of each column of doses or effects.
	Means map[string]float64 `json:"means,omitempty"`
	// Unmatched counts the rows that met no rule. Their action and probability are empty.
	Unmatched int64 `json:"unmatched"`
	// Missing counts the empty cells of each column that the rules read.
	Missing map[string]int64 `json:"missing,omitempty"`
	// Unseen has the columns with levels that the log never had.
	Unseen  []Unseen         `json:"unseen,omitempty"`
	Notices []dataset.Notice `json:"-"`
}

// Unseen counts the rows whose level of a column is new.
type Unseen struct {
	Column  string `json:"column"`
	Rows    int64  `json:"rows"`
	Example string `json:"example"`
}

func (a *application) countMissing(c *column, labels, numbers dataset.Cells) {
	var gaps []bool
	if c.readsNumbers() {
		gaps = spread(numbers.Codes, numbers.Numbers, math.IsNaN)
	} else {
		gaps = spread(labels.Codes, labels.Labels, func(label string) bool { return label == "" })
	}
	for _, gap := range gaps {
		if gap {
			a.missing[c.name]++
		}
	}
}

func (a *application) countUnseen(j int, cells dataset.Cells) {
	u, name := &a.unseen[j], a.columns[j].name
	if _, lone := a.parts[0].segment[name]; lone && len(a.parts) == 1 {
		return // the other segments' levels are not new
	}
	seen := a.seen[name]
	for row, unseen := range spread(cells.Codes, cells.Labels, func(label string) bool { return label != "" && !seen[label] }) {
		if !unseen {
			continue
		}
		if u.Rows++; u.Rows == 1 {
			u.Column, u.Example = name, strings.Clone(cells.Labels[cells.Codes[row]])
		}
	}
}

func (a *application) summary() *Applied {
	applied := &Applied{Actions: map[string]int64{}, Missing: a.missing, Unseen: slices.DeleteFunc(a.unseen, func(u Unseen) bool { return u.Rows == 0 })}
	for _, o := range slices.Concat(a.options...) {
		if applied.Rows += o.rows; o.action == uint16(dataset.Missing) {
			applied.Unmatched = o.rows
		} else {
			applied.Actions[a.actions[o.action]] += o.rows
		}
	}
	return applied
}
