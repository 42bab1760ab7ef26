package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dopag/dopag/internal/suggest"
)

// usualMarkers are what R, pandas, SAS, SQL and spreadsheets write for a missing value.
var usualMarkers = []string{
	"NA", "N/A", "n/a", "N/a", "n.a.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "Null", `\N`, "?", ".", "*",
	"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
}

// Whole numbers under such names are no quantities.
var (
	idName   = regexp.MustCompile(`(?i:(^|[^a-z])(id|uid|uuid|key))$|[a-z](Id|ID|Key)$|(?i:^id[^a-z])`)
	codeName = regexp.MustCompile(`(?i:(^|[^a-z])(code|zip|zipcode|postcode|sku|fips))$|[a-z]Code$`)
)

const (
	// mostCodes is the most distinct numbers that pass for categories, as months do.
	mostCodes = 12
	// mostFractions is the most for numbers with fractions, such as doses, whose levels the job uses.
	mostFractions = 20
	// mostFractionalCodes is the most for numbers with fractions that stand among codes, as those of diagnoses do.
	mostFractionalCodes = 100
	// mostRepeatedIDs is the most for whole numbers under the name of an id.
	mostRepeatedIDs = 100
	// manyLevels is where tests of independence start to lose most of their power.
	manyLevels = 30
)

func (in *intake) notice(code NoticeCode, format string, arguments ...any) Notice {
	return Notice{code, []string{in.name}, fmt.Sprintf("column %q: ", in.name) + fmt.Sprintf(format, arguments...)}
}

// overLimit returns an error once the column has too many labels to read on.
func (in *intake) overLimit() error {
	switch {
	case in.declared != nil && len(in.labels) > len(in.declared):
		return in.checkDeclared()
	case in.segment && len(in.labels) > MaxDeclaredLevels:
		return in.errorf("it splits the table into more than the limit of %d segments", MaxDeclaredLevels)
	case in.declared == nil && !in.segment && in.nominal && len(in.labels) > MaxFoundLevels:
		return in.errNotCategorical(fmt.Sprint("over ", MaxFoundLevels))
	case in.stray != nil || in.mayBeMeasured() && len(in.labels) > MaxFoundLevels && !in.measured.Swap(true):
		_, found := parseAll(in.labels, in.decimal)
		if found.add(in.spelling); found.stray != nil {
			return in.errStray(found)
		}
	}
	return nil
}

// A Kind is what a column's values look like.
type Kind string

// The kinds of column. The first two can be searched.
const (
	KindCategorical Kind = "categorical"
	KindMeasurement Kind = "measurement" // many distinct numbers
	KindIdentifier  Kind = "identifier"  // a row id or free text
	KindProbability Kind = "probability" // of an action, as a log has it
	KindUnreadable  Kind = "unreadable"  // a list, a struct or bytes
	KindConstant    Kind = "constant"
	KindEmpty       Kind = "empty"
)

// A census counts a column's labels, other than the usual markers.
type census struct {
	rows                         int64
	distinct, numbers, fractions int
	spelling
}

func (in *intake) census() (c census) {
	var values []float64
	values, c.spelling = parseAll(in.labels, in.decimal)
	for i, s := range in.labels {
		if !math.IsNaN(values[i]) {
			if c.numbers++; values[i] != math.Trunc(values[i]) {
				c.fractions++
			}
		} else if slices.Contains(usualMarkers, s.text) {
			continue
		}
		c.distinct, c.rows = c.distinct+1, c.rows+s.rows
	}
	return c
}

// kind judges a column by its labels. A measurement may yet turn out to have a stray text, or to be a row number.
func (in *intake) kind() Kind {
	c := in.census()
	unique := c.distinct >= 10 && int64(c.distinct) == c.rows
	scattered := unique || c.distinct > mostFractions && 2*int64(c.distinct) > c.rows || len(in.labels) > MaxFoundLevels
	numbers := c.numbers == c.distinct
	codes := c.styles[padded] != nil || c.styles[dated] != nil && !in.ranged ||
		c.fractions == 0 && (in.nominal || in.preferLevels || codeName.MatchString(in.name) || idName.MatchString(in.name) && c.distinct <= mostRepeatedIDs)
	switch {
	case c.distinct == 0:
		return KindEmpty
	case c.distinct == 1:
		return KindConstant
	case numbers && scattered,
		in.mayBeMeasured() && c.fractions > mostFractionalCodes && c.styles[dated] == nil,
		numbers && !codes && !in.nominal && !in.preferLevels && c.distinct > mostCodes,
		!codes && c.fractions > 0 && c.numbers > mostFractions && 2*c.numbers > c.distinct,
		errors.Is(c.cause, errGrouped) && c.distinct > mostFractions:
		return KindMeasurement
	case scattered:
		return KindIdentifier
	}
	return KindCategorical
}

func (in *intake) errNotCategorical(distinct string) error {
	if in.kind() == KindMeasurement {
		return in.errorf("it holds %s distinct numbers, but the job needs its levels; "+
			"cut it with data.bins, as in {%s: {quantiles: 4}}, or list its categories in data.levels", distinct, in.name)
	}
	return in.errorf("it holds %s distinct values, so it looks like an id or free text; leave it out with data.exclude, "+
		"name it as data.unit if rows share it or as data.time if it holds dates, or list its categories in data.levels", distinct)
}

// dropMarkers counts the rows that have a usual marker as missing.
func (in *intake) dropMarkers() {
	for _, marker := range in.suspectedMarkers() {
		s := in.labels[in.index[marker]]
		if s.rows += in.missing.rows; in.missing.rows > 0 && in.missing.position < s.position {
			s.origin, s.position = in.missing.origin, in.missing.position
		}
		in.missing = s
		delete(in.index, marker)
	}
}

func (in *intake) checkDeclared() error {
	declared := positionsOf(in.declared)
	for i := range in.labels {
		if _, ok := declared[in.labels[i].text]; !ok {
			return in.errorf("%v is not in data.levels; add it there or to data.missing_markers, or replace it with data.recode%s",
				&in.labels[i], suggest.Hint(in.labels[i].text, in.declared))
		}
	}
	return nil
}

func positionsOf(labels []string) map[string]Level {
	positions := make(map[string]Level, len(labels))
	for i, label := range labels {
		positions[label] = Level(i)
	}
	return positions
}

// declaredLevels checks the labels against the declared levels.
func (in *intake) declaredLevels() ([]string, []Notice, error) {
	unused := slices.DeleteFunc(slices.Clone(in.declared), func(level string) bool {
		_, seen := in.index[level]
		return seen || level == MissingLabel
	})
	var notices []Notice
	if len(unused) > 0 {
		notices = append(notices, in.notice(UnusedLevels, "no row has the declared levels %s", quoteFew(unused)))
	}
	return in.declared, notices, in.checkDeclared()
}

// foundLevels orders the labels, and checks that they mean what they seem to.
// The notices quote no line, so that they do not depend on row order or format.
func (in *intake) foundLevels() ([]string, []Notice, error) {
	markersDeclared := in.markers != nil
	if !markersDeclared && in.suspectedMarkers() != nil {
		if c := in.census(); c.numbers == c.distinct {
			in.dropMarkers()
		}
	}
	levels := in.levels()
	if kind := in.kind(); !in.segment && (kind == KindMeasurement || kind == KindIdentifier) {
		return nil, nil, in.errNotCategorical(fmt.Sprint(len(levels)))
	}
	if err := in.checkCodes(in.labelEnds()); err != nil {
		return nil, nil, err
	}
	var notices []Notice
	for _, marker := range in.suspectedMarkers() {
		if !markersDeclared {
			return nil, nil, in.errorf("%v may mean missing; if so add it to data.missing_markers, "+
				"and if it is a label list it in data.levels or set data.missing_markers: []", &in.labels[in.index[marker]])
		}
		notices = append(notices, in.notice(SuspectedMarker, "%q is read as a label; add it to data.missing_markers if it means missing", marker))
	}
	if twins := spellings(levels, foldLabel); len(twins) > 0 {
		return nil, nil, in.errTwins(&in.labels[in.index[twins[0][0]]], &in.labels[in.index[twins[0][1]]])
	}
	for _, twins := range spellings(levels, foldNumber) {
		notices = append(notices, in.notice(SimilarLabels, "%s are one number but separate levels; data.recode can merge them", quoteFew(twins)))
	}
	if stray, ok := strayLabel(levels); ok && !in.segment && !slices.Contains(usualMarkers, stray) {
		notices = append(notices, in.notice(StrayLabel, "%q is the only label that is not a number; "+
			"add it to data.missing_markers if it is a unit, a note or a gap", stray))
	}
	if len(levels) > manyLevels && !in.segment {
		notices = append(notices, in.notice(ManyLevels, "with %d levels its tests have little power; group them with data.bins or data.recode", len(levels)))
	}
	return levels, notices, nil
}

func (in *intake) errTwins(a, b *sighting) error {
	return in.errorf("%v and %v differ only in case or spelling; merge them with data.recode, as in {%s: {%q: %q}}, "+
		"or list both in data.levels to keep them apart", a, b, in.name, b.text, a.text)
}

// levels returns the labels in order. Any that in.order lacks come first, as the level without a one-hot column should.
func (in *intake) levels() []string {
	levels := slices.Collect(maps.Keys(in.index))
	sortLabels(levels)
	slices.SortStableFunc(levels, func(a, b string) int { return cmp.Compare(slices.Index(in.order, a), slices.Index(in.order, b)) })
	return levels
}

func (in *intake) suspectedMarkers() (markers []string) {
	for _, marker := range usualMarkers {
		if _, seen := in.index[marker]; seen {
			markers = append(markers, marker)
		}
	}
	return markers
}

// sortLabels puts labels in numeric order if all are numbers, and else in text order.
func sortLabels(labels []string) {
	slices.Sort(labels)
	values := make(map[string]float64, len(labels))
	for _, label := range labels {
		value, ok := plainNumber(strings.Replace(label, ",", ".", 1))
		if !ok {
			return
		}
		values[label] = value
	}
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}

// spellings returns the groups of labels that fold to the same text.
func spellings(labels []string, fold func(string) string) [][]string {
	var groups [][]string
	group := make(map[string]int, len(labels))
	for _, label := range labels {
		key := fold(label)
		if _, ok := group[key]; !ok {
			group[key], groups = len(groups), append(groups, nil)
		}
		groups[group[key]] = append(groups[group[key]], label)
	}
	return slices.DeleteFunc(groups, func(g []string) bool { return len(g) < 2 })
}

// foldLabel ignores case, width, the kind of spaces and a closing period.
func foldLabel(label string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(label))), " "), ".")
}

func foldNumber(label string) string {
	if value, ok := plainNumber(label); ok && len(label) <= 15 { // past which distinct numbers can share a float
		return formatNumber(value + 0)
	}
	return label
}

// strayLabel finds the one label without a digit among several numbers.
func strayLabel(labels []string) (string, bool) {
	others := slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
		_, ok := plainNumber(label)
		return ok
	})
	if len(labels) < 3 || len(others) != 1 || strings.ContainsFunc(others[0], unicode.IsDigit) {
		return "", false
	}
	return others[0], true
}

func quoteFew(texts []string) string {
	const most = 8
	quoted := make([]string, min(len(texts), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%q", texts[i])
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(quoted, ", ")
}
