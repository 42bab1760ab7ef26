package result

import "slices"

// Metric returns the one level of the outcome that says it all: [Mean], or the second of two, which the first mirrors.
func (q *Query) Metric() (level string, ok bool) {
	if len(q.Outcome) != 1 {
		return "", false
	}
	var levels []string
	for _, e := range q.Effects {
		if level := e.Outcome[q.Outcome[0]]; len(levels) <= 2 && !slices.Contains(levels, level) {
			levels = append(levels, level)
		}
	}
	if len(levels) == 2 || slices.Equal(levels, []string{Mean}) {
		return levels[len(levels)-1], true
	}
	return "", false
}
