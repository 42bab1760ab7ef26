package config_test

import (
	"fmt"

	"github.com/dopag/dopag/pipelines/config"
)

func Example() {
	text := `
data:
  path: renewals-${date}.csv
queries:
  - {do: Offer, outcome: Renewed, given: Segment}
`
	date := config.Overrides{Parameters: map[string]string{"date": "2026-12-31"}}
	file, err := config.Parse([]byte(text), "job.yaml", date)
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Jobs[0].Queries[0].Name)

	_, err = config.Parse([]byte(text+"discovery: {alfa: 0.05}"), "job.yaml", date)
	fmt.Println(err)
	// Output:
	// Offer-on-Renewed-given-Segment
	// job.yaml:6:13: discovery: unknown key "alfa"; did you mean "alpha"?
}
