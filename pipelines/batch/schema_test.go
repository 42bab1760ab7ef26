package batch

import (
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func resultSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	s, err := jsonschema.NewCompiler().Compile("../../docs/result.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestResultsOfAllKindsMeetTheSchema(t *testing.T) {
	s := newSite(t, `
data: {path: log.csv}
uncertainty: {resamples: 20, half_samples: 4}
queries: [{do: Offer, outcome: Renewed, given: Segment}, {do: Renewed, outcome: Offer}]
policies:
  - {action: Offer, outcome: Renewed, utility: {yes: 1}, rules: [{choose: discount}]}
  - {action: Offer, outcome: Renewed, utility: {yes: 1}, best: {context: [Segment]}}
jobs:
  - {name: learned}
  - {name: known, knowledge: {assignments: [{variable: Offer, depends_on: []}], direct_causes: [[Region, Renewed]]}}
  - {name: given, graph: pag.txt}
  - {name: cut, discovery: {budget: 2}}
  - {name: bare, uncertainty: {resamples: 0, half_samples: 0}}
  - {name: silent, queries: [], policies: []}
  - {name: sparse, data: {path: few.csv, levels: {Offer: [none, discount, gift]}}}
`)
	s.write("pag.txt", "Graph Nodes:\nSegment;Offer;Renewed\n\nGraph Edges:\n1. Offer o-o Renewed\n")
	s.write("few.csv", trial(0.3, 12, "north")+"north,,none,yes\n")
	schema := resultSchema(t)
	validate := func(text string) error {
		tree, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		s.must(err)
		return schema.Validate(tree)
	}
	for _, job := range s.run(slices.Repeat([]State{Ran}, 7)...).Jobs {
		if err := validate(s.read("out/" + job.Name + "/result.json")); err != nil {
			t.Errorf("%s: %v", job.Name, err)
		}
	}
	if validate(strings.Replace(s.read("out/learned/result.json"), `"status": "`, `"status": "very `, 1)) == nil {
		t.Error("the schema takes any status")
	}
}
