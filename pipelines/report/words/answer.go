package words

import (
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Answer is a query or a policy, as it is shown.
type Answer struct {
	Name     string
	Question string // such as P(Y | do(X), Z)
	Sentence string // the answer in plain words; show it with the status
	result.Verdict
	Do, Outcome, Given []string // for a policy: its action, outcome and context
	// Tables has at least one table. A rival's estimates are indexed by [Row.Index] of the first.
	Tables      []Table
	Companions  []Companion
	Sensitivity Sensitivity
	Events      *EventStudy // nil unless it is about a rollout
	// Charts are its curves, and AdjustedCharts those of its adjusted value.
	Charts, AdjustedCharts []Chart
	Findings               []Finding
}

// Answers returns the queries and then the policies, each table cut to so many rows.
func Answers(r *result.Result, rows int) []Answer {
	answers := make([]Answer, len(r.Queries)+len(r.Policies))
	for i := range answers {
		answers[i] = AnswerAt(r, i, rows)
	}
	return answers
}

// AnswerAt returns the i-th of [Answers].
func AnswerAt(r *result.Result, i, rows int) Answer {
	if i < len(r.Queries) {
		return newQuery(&r.Queries[i], r.Level, rows).answer()
	}
	return newPolicy(r, &r.Policies[i-len(r.Queries)], rows).answer()
}

// Declaration returns the lines that a suggestion would add to the job, or none.
func Declaration(r result.Reason) []string {
	if r.Declare == "" {
		return nil
	}
	lines := []string{"knowledge:"}
	for line := range strings.SplitSeq(strings.TrimRight(r.Declare, "\n"), "\n") {
		lines = append(lines, "  "+line)
	}
	return lines
}

// Promise says what a status stands for.
func Promise(s result.Status) string {
	switch s {
	case result.Identified:
		return "A formula gives the answer, and the data back what it rests on. That says nothing of whether the answer is good news."
	case result.Uncertain:
		return "A formula gives a provisional answer, but something that it rests on is in doubt. Rely on the interval."
	}
	return "The data and the job's knowledge give no single answer, only bounds."
}

// meanName names the mean of a query's outcome, with its cap and its denominator.
func (q *query) meanName() string {
	name := q.Outcome[0]
	if q.Cap != nil {
		name += " (capped at " + grouped(strconv.FormatFloat(*q.Cap, 'f', -1, 64)) + ")"
	}
	if q.Per != "" {
		return "ratio of " + name + " to " + q.Per
	}
	return "mean of " + name
}
