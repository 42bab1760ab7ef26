package robustness

import (
	"context"
	"strings"
)

// checkCopies doubts an answer about a treatment that another column copies.
func checkCopies(_ context.Context, a *Case) ([]finding, error) {
	copies, names := a.Do.Intersect(a.Copies), a.Names()
	if copies.Empty() {
		return nil, nil
	}
	return certain(Doubt{
		names.Reason(copiedTreatment, copies, "Another column is a copy of %s, and the data cannot tell which of them has the effect.", strings.Join(copies.Names(names), " and ")),
		names.Reason(copiedTreatment, copies, "If the copy has no effect of its own, list it in data.exclude."),
	}), nil
}
