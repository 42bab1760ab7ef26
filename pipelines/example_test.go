package pipelines_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

func Example() {
	ctx := context.Background()
	file, err := config.Load("../configs/renewals.yaml", config.Overrides{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := plan.Prepare(ctx, file.Jobs[0], &plan.Loader{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := pipelines.Analyse(ctx, p, pipelines.Options{})
	if err != nil {
		log.Fatal(err)
	}
	offer := r.Queries[0]
	fmt.Println(offer.Status, offer.Formula.Text)
	for _, c := range offer.Contrasts {
		if c.Outcome["Renewed"] == "yes" {
			fmt.Printf("%s: %+.2f, naively %+.2f\n", c.Given["Segment"], *c.Estimate, *c.Naive)
		}
	}
	// Output:
	// identified Σ_{Region,Usage} P(Renewed | Region, Segment, Usage, Offer) P(Region,Usage | Segment)
	// loyal: +0.01, naively -0.15
	// new: +0.15, naively -0.02
}
