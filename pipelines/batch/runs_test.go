package batch_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/deploy"
)

// The folder is a batch of one segment, with a job that recodes NEW.
func ExampleRuns() {
	runs, err := batch.Runs("testdata/format1/results")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := deploy.New("learned", runs...)
	if err != nil {
		log.Fatal(err)
	}
	policy.Allow(deploy.FailedGate) // that night, an answer drifted
	ctx, table := context.Background(), strings.NewReader("Region,Segment\nnorth,NEW\nsouth,new\n")
	units, err := dataset.NewStream(ctx, table, "tomorrow", policy.Options)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := policy.Apply(ctx, units, os.Stdout, dataset.CSV); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Region,Segment,Offer,Offer_probability
	// north,NEW,discount,1
	// south,new,,
}
