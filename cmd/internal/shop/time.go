package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/dopag/dopag/internal/portable"
)

func day(n int) string { return time.Date(2026, 1, 5+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

// storeWeeks has 40 stores over 12 weeks. The busier get unstaffed tills sooner, which add 2 at once and 1 more each week.
func storeWeeks() string {
	const weeks = 12
	rng, season := rand.New(rand.NewPCG(2026, 1)), [weeks]float64{}
	for week := range season {
		season[week] = float64(week) + float64(3*portable.Normal(rng))
	}
	var table strings.Builder
	table.WriteString("Store,Week,Tills,Sales\n")
	for store := range 40 {
		start := []int{5, 8, weeks, weeks}[store%4]
		usual := float64(160-5*start) + float64(8*portable.Normal(rng))
		for week := range weeks {
			tills, sales := "staffed", usual+season[week]+float64(1.5*portable.Normal(rng))
			if week >= start {
				tills, sales = "unstaffed", sales+float64(2+week-start)
			}
			fmt.Fprintf(&table, "s%d,%s,%s,%.1f\n", store+1, day(7*week), tills, sales)
		}
	}
	return table.String()
}

// shopDays has a year of days. The shop mails more often after a quiet day. A mail brings 20 visits
// the next day, and each visit adds half of one to the day after.
func shopDays() string {
	rng, visits, mailed := rand.New(rand.NewPCG(2026, 2)), 200.0, false
	var table strings.Builder
	table.WriteString("Day,Mail,Visits,Sales\n")
	for n := range 364 {
		chance := 0.3
		if visits < 220 {
			chance = 0.7
		}
		if visits = 100 + float64(visits/2) + float64(12*portable.Normal(rng)); mailed {
			visits += 20
		}
		mailed = rng.Float64() < chance
		fmt.Fprintf(&table, "%s,%s,%.1f,%.2f\n", day(n), map[bool]string{false: "no", true: "yes"}[mailed], visits, float64(3*visits)+float64(40*portable.Normal(rng)))
	}
	return table.String()
}
