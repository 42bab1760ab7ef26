package dataset

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// Screen finds the columns with fewer than two levels in use, which tell
// nothing and should be set aside, and names the columns that are copies of
// each other up to their labels.
func Screen(t *Table) (constant []Var, notices []Notice) {
	var families [][]Var
	byPattern := map[string][]int{}
	for v := range Var(t.Width()) {
		if only, ok := onlyLevel(t.Codes(v)); ok {
			content := "has no values"
			if only != Missing {
				content = fmt.Sprintf("is always %q", t.Labels(v)[only])
			}
			constant = append(constant, v)
			notices = append(notices, Notice{ConstantColumn, []string{t.Name(v)},
				fmt.Sprintf("column %q %s, so it is set aside; list it in data.exclude to leave it out", t.Name(v), content)})
			continue
		}
		pattern := samplePattern(t.Codes(v))
		at := slices.IndexFunc(byPattern[pattern], func(f int) bool { return isCopy(t, families[f][0], v) })
		if at < 0 {
			byPattern[pattern], families = append(byPattern[pattern], len(families)), append(families, []Var{v})
		} else {
			f := byPattern[pattern][at]
			families[f] = append(families[f], v)
		}
	}
	for _, family := range families {
		if len(family) > 1 {
			names := make([]string, len(family))
			for i, v := range family {
				names[i] = t.Name(v)
			}
			message := "columns %s are copies of each other, so no test can tell them apart; keep one and list the rest in data.exclude"
			if slices.ContainsFunc(family, func(v Var) bool { return t.Scale(v) != Nominal }) {
				message = "columns %s are copies of each other once numbers are binned, so the graph can hardly tell them apart; list any that you do not need in data.exclude"
			}
			notices = append(notices, Notice{CopiedColumns, names, fmt.Sprintf(message, quoteFew(names))})
		}
	}
	return constant, notices
}

func onlyLevel(codes []Level) (Level, bool) {
	only := Missing
	for _, code := range codes {
		if only == Missing {
			only = code
		} else if code != only && code != Missing {
			return 0, false
		}
	}
	return only, true
}

// samplePattern describes a spread of rows in a way that relabelling does not change.
func samplePattern(codes []Level) string {
	const sample = 128
	var seen []Level
	var pattern []byte
	for i := 0; i < len(codes); i += len(codes)/sample + 1 {
		if !slices.Contains(seen, codes[i]) {
			seen = append(seen, codes[i])
		}
		pattern = binary.AppendUvarint(pattern, uint64(slices.Index(seen, codes[i])))
	}
	return string(pattern)
}

// isCopy reports whether a and b are missing in the same rows and match one to one in the rest.
func isCopy(t *Table, a, b Var) bool {
	image := slices.Repeat([]Level{Missing}, len(t.Labels(a)))
	taken := make([]bool, len(t.Labels(b)))
	others := t.Codes(b)
	for row, x := range t.Codes(a) {
		switch y := others[row]; {
		case x == Missing || y == Missing:
			if x != y {
				return false
			}
		case image[x] == Missing && !taken[y]:
			image[x], taken[y] = y, true
		case image[x] != y:
			return false
		}
	}
	return true
}
