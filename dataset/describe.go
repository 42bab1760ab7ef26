package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// profile describes a column that has been read, and suggests how to use it.
func (in *intake) profile(l *loader, treatment bool) ColumnProfile {
	p := ColumnProfile{Name: in.name, Kind: in.kind(), Distinct: min(in.census().distinct, MaxFoundLevels+1)}
	if in.measured.Load() || p.Kind == KindMeasurement && in.mayBeMeasured() {
		in.profileNumbers(&p, l, treatment)
	}
	if slices.ContainsFunc(in.labels, func(s sighting) bool { return len(s.text) > MaxLabelBytes }) {
		p.Kind = KindIdentifier
	}
	if in.declared != nil && in.bins == nil {
		p.Kind, p.Labels = KindCategorical, in.declared
	} else if p.Kind == KindCategorical || p.Kind == KindConstant {
		p.Markers = in.suspectedMarkers()
		in.dropMarkers()
		p.Labels = in.levels()
	}
	p.Missing = in.missing.rows
	switch {
	case in.numeric || in.declared != nil || in.segment:
		p.Exclude, p.Reason = false, "" // the caller has decided
	case p.Exclude:
	case p.Kind == KindEmpty:
		p.Exclude, p.Reason = true, "it has no values"
	case p.Kind == KindConstant:
		p.Exclude, p.Reason = true, "it has one value"
	case p.Kind == KindIdentifier:
		p.Exclude, p.Reason = true, "it looks like an id or free text"
	case treatment:
	case ProbabilityName(in.name) && areProbabilities(p.Labels, in.ends.values()):
		p.Kind, p.Exclude, p.Reason = KindProbability, true, "it looks like the logged chance of an action"
	case 2*p.Missing > l.total:
		p.Exclude, p.Reason = true, fmt.Sprintf("it is missing in %d of %d rows", p.Missing, l.total)
	}
	if !p.Exclude && in.declared == nil {
		if p.Recode = in.commonestSpellings(p.Labels); p.Recode != nil {
			p.Reason = "some labels differ only in case or spelling"
		}
		if in.ends == nil {
			in.ends = in.labelEnds()
		}
		for _, code := range in.suspectedCodes(in.ends) {
			label := formatNumber(code.value)
			p.Labels = slices.DeleteFunc(p.Labels, func(other string) bool { return SameValue(label, other) })
			p.Recode, p.Missing, p.Reason = byCleanName(p.Recode), p.Missing+code.rows, label+" looks like a code for missing"
			p.Recode[label] = ""
		}
	}
	return p
}

func (in *intake) profileNumbers(p *ColumnProfile, l *loader, treatment bool) {
	c, r, err := in.measure(l)
	if in.pieces = nil; in.measured.Load() {
		p.Kind, p.Distinct = KindMeasurement, MaxFoundLevels+1
	}
	if r != nil {
		defer r.release()
		if p.Whole = r.whole(); in.measured.Load() {
			p.Distinct = r.distinct(MaxFoundLevels + 1)
		}
	}
	// Bins of codes would pool unlike things, while levels of a quantity only cost precision.
	mayBeCodes := p.Whole && 2*int64(p.Distinct) <= r.total() &&
		(p.Distinct <= mostRepeatedIDs || p.Distinct <= MaxFoundLevels && idName.MatchString(in.name))
	switch {
	case treatment && mayBeCodes && !in.numeric && NamesCode(in.name):
		p.Kind = KindCategorical
	case errors.Is(err, errLikeID) || errors.Is(err, errLikeText):
		p.Kind = KindIdentifier
	case err != nil:
		p.Exclude, p.Reason = true, errors.Unwrap(err).Error()
	case c.dates:
		p.Exclude, p.Reason = true, "it holds dates, by which `where` can choose rows"
	}
}

var probabilityName = regexp.MustCompile(`(?i)propensity|p_?score|(^|[^a-z])prob(ability)?($|[^a-z])`)

// ProbabilityName reports whether a column is named as logged probabilities usually are.
func ProbabilityName(column string) bool { return probabilityName.MatchString(column) }

func areProbabilities(labels []string, numbers []float64) bool {
	if spelled, ok := labelNumbers(labels); ok && numbers == nil {
		numbers = spelled
	}
	return len(numbers) > 0 && slices.Min(numbers) > 0 && slices.Max(numbers) <= 1
}

func (in *intake) commonestSpellings(labels []string) (recode map[string]string) {
	for _, twins := range spellings(labels, foldLabel) {
		commonest := slices.MaxFunc(twins, func(a, b string) int {
			return cmp.Compare(in.labels[in.index[a]].rows, in.labels[in.index[b]].rows)
		})
		if recode == nil {
			recode = map[string]string{}
		}
		for _, label := range twins {
			if label != commonest {
				recode[label] = commonest
			}
		}
	}
	return recode
}
