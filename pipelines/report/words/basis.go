package words

import (
	"fmt"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// RestsOn says in one short sentence what an answer's formula rests on, or nothing.
func RestsOn(basis string) string {
	if source(basis) == "" {
		return ""
	}
	return "It rests on " + source(basis) + "."
}

// source names what an answer's formula rests on, in a few words, or nothing.
func source(basis string) string {
	return map[identify.Basis]string{
		identify.ByAssignment:        "the declared assignment",
		identify.ByNotCause:          "what the job declares cannot be a cause",
		identify.ByStatements:        "the job's statements, taken together",
		identify.ByGraph:             "the data",
		identify.ByGraphAndKnowledge: "the data and the job's knowledge",
		identify.ByParallelTrends:    "parallel trends: without the treatment, those that got it would have moved as the others did",
		identify.ByDiagram:           "the job's diagram, taken as drawn",
	}[identify.Basis(basis)]
}

// Basis says what an answer's formula rests on, or nothing. It names the witnesses in a claim that an analyst can dispute.
func Basis(v result.Verdict) string {
	text := source(v.Basis)
	if text == "" {
		return ""
	}
	text = capitalised(text) + "."
	for _, w := range v.Witnesses {
		seem, has := "seems", "has"
		if len(w.Variables) > 1 {
			seem, has = "seem", "have"
		}
		text += fmt.Sprintf(" %s %s linked to %s only through %s, which speaks against a hidden cause of %[4]s and %[3]s. The interval allows for such a cause, provided that %[1]s %[5]s no other link to %[3]s.",
			few(w.Variables), seem, List(w.Effect), w.Treatment, has)
	}
	return text
}
