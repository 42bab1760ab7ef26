package config

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dopag/dopag/dataset"
)

// Starter returns the text of a commented job that reads the data as the survey
// suggests. It asks q, or shows how to ask if q is empty. The survey must keep a column.
func Starter(d Data, survey *dataset.Survey, q Query) []byte {
	var text bytes.Buffer
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "# A dopag job. Check it with `dopag validate`, and run it with `dopag run`.\nformat: %d\n\n", Format)
	writeData(w, d, survey)
	writeQuestions(w, survey, q)
	_ = w.Flush() // it writes to memory
	return text.Bytes()
}

func writeData(w *tabwriter.Writer, d Data, survey *dataset.Survey) {
	o := survey.Options
	fmt.Fprintf(w, "data:\n  path: %s\n", quote(d.Path))
	for _, setting := range [][2]string{{"sheet", d.Sheet}, {"weight", d.Weight}, {"delimiter", d.Delimiter}, {"decimal", d.Decimal}, {"encoding", d.Encoding}} {
		if setting[1] != "" {
			fmt.Fprintf(w, "  %s: %s\n", setting[0], quote(setting[1]))
		}
	}
	if o.Count != "" {
		fmt.Fprintf(w, "  # Each row stands for this many.\n  count: %s\n", quote(o.Count))
	}
	if o.Unit != "" {
		fmt.Fprintf(w, "  # Rows that share it are not independent.\n  unit: %s\n", quote(o.Unit))
	}
	if o.Time != "" {
		fmt.Fprintf(w, "  # It orders the rows. Add `lags: 1` for each column's previous value.\n  time: %s\n", quote(o.Time))
	}
	if d.SkipLines != nil {
		fmt.Fprintf(w, "  skip_lines: %d\n", *d.SkipLines)
	}
	fmt.Fprintf(w, "  # Rows with a missing value are dropped (drop), given a level of their own (level), or refused (refuse).\n  missing: %s\n", d.Missing)
	if o.MissingMarkers != nil {
		fmt.Fprintf(w, "  # These count as missing. Remove any that is a real label.\n  missing_markers: %s\n", list(o.MissingMarkers))
	}
	if len(o.OneHot) > 0 {
		fmt.Fprint(w, "  # These columns of 0 and 1 are never set together, so each group is read as one variable.\n  one_hot:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(o.OneHot)) {
		fmt.Fprintf(w, "    %s: %s\n", quote(name), list(o.OneHot[name]))
	}
	fmt.Fprint(w, "  # Keep the columns that bear on your question. One that is left out counts as a hidden variable.\n  columns:\n")
	for _, c := range survey.Columns {
		if c.Name == o.Unit || c.Name == o.Time {
			continue
		}
		if c.Exclude {
			fmt.Fprintf(w, "    # - %s\t# left out: %s\n", quote(c.Name), strings.Join(strings.Fields(c.Reason), " "))
		} else {
			fmt.Fprintf(w, "    - %s\t# %s\n", quote(c.Name), summary(c))
		}
	}
	if len(o.Numeric) > 0 {
		fmt.Fprintf(w, "  numeric: %s\n", list(o.Numeric))
	}
	if len(o.Nominal) > 0 || slices.ContainsFunc(survey.Columns, func(c dataset.ColumnProfile) bool { return c.Whole && !c.Exclude && c.Kind == dataset.KindMeasurement }) {
		fmt.Fprintf(w, "  # Whole numbers are taken as quantities. List those that are codes here.\n  nominal: %s\n", list(o.Nominal))
	}
	if len(o.Bins) > 0 {
		fmt.Fprint(w, "  # Cut points that mean something, such as [30, 50], are better than quantiles.\n  bins:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Bins)) {
		if bins := o.Bins[name]; bins.Quantiles > 0 {
			fmt.Fprintf(w, "    %s: {quantiles: %d}\n", quote(name), bins.Quantiles)
		} else {
			fmt.Fprintf(w, "    %s: %s\n", quote(name), strings.ReplaceAll(fmt.Sprint(bins.Cuts), " ", ", "))
		}
	}
	if len(o.Recode) > 0 {
		fmt.Fprint(w, "  # Labels that differ only in spelling are merged, and codes such as -999 are missing. Map one to itself to keep it.\n  recode:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Recode)) {
		fmt.Fprintf(w, "    %s:\n", quote(name))
		for _, from := range slices.Sorted(maps.Keys(o.Recode[name])) {
			fmt.Fprintf(w, "      %s: %s\n", quote(from), quote(o.Recode[name][from]))
		}
	}
}

func summary(c dataset.ColumnProfile) string {
	const shown = 5
	text := "numbers"
	if c.Whole {
		text = "whole numbers"
	}
	if len(c.Labels) > 0 {
		text = strings.Trim(list(c.Labels[:min(shown, len(c.Labels))]), "[]")
	}
	if len(c.Labels) > shown {
		text += fmt.Sprintf(" and %d more", len(c.Labels)-shown)
	}
	if c.Whole && c.Kind == dataset.KindCategorical {
		text += "; give it `bins` if it is a quantity"
	}
	if c.Missing > 0 {
		text += fmt.Sprintf("; %d missing", c.Missing)
	}
	return text
}

func writeQuestions(w *tabwriter.Writer, survey *dataset.Survey, q Query) {
	comment, drivers := "", ""
	if len(q.Do) == 0 {
		kept := slices.DeleteFunc(slices.Clone(survey.Columns), func(c dataset.ColumnProfile) bool { return c.Exclude })
		for _, outcome := range q.Outcome {
			drivers += "  - {outcome: " + quote(outcome) + "}\t# without `do`: what drives it?\n"
		}
		if q.Outcome == nil {
			q.Outcome = []string{kept[len(kept)-1].Name}
		}
		first := max(0, slices.IndexFunc(kept, func(c dataset.ColumnProfile) bool {
			return c.Kind == dataset.KindCategorical && !slices.Contains(q.Outcome, c.Name)
		}))
		comment, q.Do = "# ", []string{kept[first].Name}
	}
	logged := ""
	if i := slices.IndexFunc(survey.Columns, func(c dataset.ColumnProfile) bool { return c.Kind == dataset.KindProbability }); i >= 0 {
		logged = ", probability: " + quote(survey.Columns[i].Name)
	}
	fmt.Fprintf(w, `
# What happens to the outcome if we set the columns in do, among units with those in given?
queries:
%[7]s  %[1]s- {do: %s, outcome: %s, given: %s}

# Data alone identify few effects. Declare only what you know to be true.
knowledge:
  # In order of time: a later tier never causes an earlier one.
  # tiers: [%[2]s, %[3]s]
  # Set from these columns and fresh randomness alone; [] is a randomised trial.
  # assignments: [{variable: %[5]s, depends_on: []%[6]s}]

`, comment, list(q.Do), list(q.Outcome), list(q.Given), quote(q.Do[0]), logged, drivers)
	job := Default()
	fmt.Fprintf(w, "discovery: {test: %s, alpha: %g}\nuncertainty: {resamples: %d, level: %g}\nseed: %d\n",
		job.Discovery.Test, job.Discovery.Alpha, job.Uncertainty.Resamples, job.Uncertainty.Level, job.Seed)
}

var plainText = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./-]*$`)

// quote spells text so that a job file gives it back.
func quote(text string) string {
	if plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(reference.ReplaceAllString(text, "$$$0"))
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
