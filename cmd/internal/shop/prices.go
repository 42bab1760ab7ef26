package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/dopag/dopag/internal/portable"
)

// priceLog has a day of one shop in each row. Prices are high at weekends and where the rival's are, which is also when sales are, so
// the plain association hides most of what a price does. In truth one unit more loses 20 sales in a city, and 12 in a small town.
func priceLog() string {
	rng := rand.New(rand.NewPCG(2026, 25))
	var log strings.Builder
	log.WriteString("Town,Day,RivalPrice,Stock,Price,Sales,Profit\n")
	for range 3000 {
		city, weekend := rng.IntN(2), rng.IntN(7)/5
		rival, stock := 10+portable.Normal(rng), math.Round(220*portable.Exp(0.4*portable.Normal(rng)))
		price := math.Round(100*(6.2+float64(0.4*rival)+float64(0.6*float64(weekend))-stock/1000+float64(1.2*portable.Normal(rng)))) / 100
		sales := 80 + float64(9*(rival-10)) + float64(25*weekend) + stock/40 - float64(float64(12+8*city)*(price-10)) + float64(8*portable.Normal(rng))
		sales = math.Round(max(sales, 0))
		fmt.Fprintf(&log, "%s,%s,%.2f,%g,%.2f,%g,%.2f\n", []string{"small", "city"}[city], []string{"weekday", "weekend"}[weekend], rival, stock, price, sales, (price-6)*sales)
	}
	return log.String()
}
