package report

import (
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

type driversView struct {
	words.Drivers
	Plot plot
	Help excerpt[result.Reason]
}

func driversViews(r *result.Result) (views []driversView) {
	for _, d := range words.DriversOf(r, mostListed) {
		views = append(views, driversView{d, newPlot(d.Table, "", nil), first(d.Next, 1)})
	}
	return views
}
