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
		seem, they := "seems", "it is"
		if len(w.Variables) > 1 {
			seem, they = "seem", "they are"
		}
		text += fmt.Sprintf(" %s %s linked to %s only through %s, which speaks against a hidden cause of those two. The interval allows for such a cause, unless %s also linked to %[3]s in some other way.",
			few(w.Variables), seem, List(w.Effect), w.Treatment, they)
	}
	return text
}
