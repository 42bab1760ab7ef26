package plan_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

func Example() {
	job := config.Default()
	job.Data.Path = config.StandardInput
	job.Queries = []config.Query{{Name: "offer", Do: []string{"Offer"}, Outcome: []string{"Renewed"}}}
	data := "Country,Offer,Renewed\nFR,none,no\nFR,none,yes\nFR,discount,yes\n"

	p, err := plan.Prepare(context.Background(), job, &plan.Loader{Stdin: strings.NewReader(data)})
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Table.Names())
	fmt.Println(p.Notices[0].Message)
	// Output:
	// [Offer Renewed]
	// Country is "FR" in every row, so it is set aside
}
