package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/dopag/dopag/internal/portable"
)

// checkoutTest returns two weeks of an A/B test. The new page raises the chance of a purchase from 20% to 26%,
// takes 0.03 seconds longer to load, and leaves the size of a purchase and the rate of clicks as they were.
func checkoutTest() string {
	rng := rand.New(rand.NewPCG(2026, 14))
	var log strings.Builder
	log.WriteString("Day,History,Page,Seconds,Views,Clicks,Bought,Spend\n")
	for visitor := range 14 * 300 {
		wealth, page := portable.Normal(rng), rng.IntN(2)
		seconds := 1.2 + float64(0.03*float64(page)) + float64(0.3*rng.Float64())
		views, clicks, bought, spend := 1+rng.IntN(20), 0, "no", 0.0
		for range views {
			if rng.Float64() < 0.15 {
				clicks++
			}
		}
		if rng.Float64() < float64(0.4*portable.NormalCDF(wealth))+float64(0.06*float64(page)) {
			bought, spend = "yes", 40*portable.Exp(float64(0.3*wealth)+float64(0.4*portable.Normal(rng)))
		}
		fmt.Fprintf(&log, "2026-12-%02d,%.0f,%s,%.2f,%d,%d,%s,%.0f\n",
			18+visitor/300, 150*portable.Exp(0.7*wealth), []string{"old", "new"}[page], seconds, views, clicks, bought, spend)
	}
	return log.String()
}
