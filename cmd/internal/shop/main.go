// Shop writes the made-up tables of configs/shop into the folder that it is given:
//
//	go run ./cmd/internal/shop configs/shop
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/dopag/dopag/internal/portable"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: shop FOLDER")
	}
	for name, text := range tables() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

var offers = [...]string{"none", "mail", "voucher"}

type customer struct {
	id, age int
	history float64 // last year's spend
	plan    string
	// No table records these. The shop's own model sees who is leaving.
	taste   float64
	leaving bool
}

func newCustomer(rng *rand.Rand, id int) customer {
	return customer{
		id: id, age: 18 + rng.IntN(62), history: math.Round(150 * portable.Exp(0.7*portable.Normal(rng))),
		plan: []string{"basic", "basic", "plus"}[rng.IntN(3)], taste: 3 * portable.Normal(rng), leaving: rng.Float64() < 0.3,
	}
}

func (c customer) String() string { return fmt.Sprintf("c%d,%d,%g,%s", c.id, c.age, c.history, c.plan) }

// chances are those with which the shop makes each offer.
func (c customer) chances() [len(offers)]float64 {
	switch {
	case c.leaving:
		return [...]float64{0.15, 0.15, 0.7}
	case c.plan == "plus":
		return [...]float64{0.35, 0.5, 0.15}
	}
	return [...]float64{0.55, 0.3, 0.15}
}

// meanSpend is the truth. Mail adds 4 from the age of 50 on and puts the young off, and a voucher adds most for small customers.
func (c customer) meanSpend(offer string) float64 {
	spend := 30 + c.history/25 + c.taste
	if c.leaving {
		spend -= 12
	}
	switch {
	case offer == "voucher":
		return spend + float64(16*portable.Exp(-c.history/120))
	case offer == "mail" && c.age >= 50:
		return spend + 4
	case offer == "mail":
		return spend - 1
	}
	return spend
}

func (c customer) visit(rng *rand.Rand) string {
	chances, offer := c.chances(), 0
	for draw := rng.Float64(); offer < len(offers)-1 && draw >= chances[offer]; offer++ {
		draw -= chances[offer]
	}
	spend := max(0, c.meanSpend(offers[offer])+float64(5*portable.Normal(rng)))
	return fmt.Sprintf("%v,%s,%g,%.2f\n", c, offers[offer], chances[offer], spend)
}

// tables returns two days' logs, in which 2,000 customers come back at random, the customers of the next day, an A/B test, and two tables over time.
func tables() map[string]string {
	rng, tables := rand.New(rand.NewPCG(2026, 12)), map[string]string{}
	customers := make([]customer, 2000)
	for i := range customers {
		customers[i] = newCustomer(rng, i+1)
	}
	for _, day := range []string{"2026-12-30", "2026-12-31"} {
		var log strings.Builder
		log.WriteString("Customer,Age,History,Plan,Offer,Probability,Spend\n")
		for range 3000 {
			log.WriteString(customers[rng.IntN(len(customers))].visit(rng))
		}
		tables["log-"+day+".csv"] = log.String()
	}
	var next strings.Builder
	next.WriteString("Customer,Age,History,Plan\n")
	for _, c := range customers[:500] {
		fmt.Fprintln(&next, c)
	}
	tables["customers.csv"], tables["checkout.csv"] = next.String(), checkoutTest()
	tables["stores.csv"], tables["daily.csv"] = storeWeeks(), shopDays()
	tables["prices.csv"] = priceLog()
	return tables
}
