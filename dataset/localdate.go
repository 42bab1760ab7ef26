package dataset

import (
	"math"
	"slices"
	"strings"
	"time"
)

// A localDate is a date as a spreadsheet saves it, such as 31/12/2026. It has its days since 1970
// when read day first, month first and year first, or NaN for a reading that gives no date.
type localDate [3]float64

var localLayouts = [len(localDate{})][]string{{"2/1/2006", "2/1/06"}, {"1/2/2006", "1/2/06"}, {"2006/1/2", "06/1/2"}}

var toSlashes = strings.NewReplacer(".", "/", "-", "/")

func parseLocalDate(text string) (d localDate, ok bool) {
	const monthFirst = 1
	day, hour, _ := strings.Cut(text, " ")
	dotted := strings.Count(day, ".") == 2
	if day = toSlashes.Replace(day); strings.Count(day, "/") != 2 {
		return d, false
	}
	clock := []string{"", "15:04", "15:04:05"}[min(strings.Count(hour, ":"), 2)]
	if strings.HasSuffix(hour, "M") {
		clock = strings.Replace(clock, "15", "3", 1) + " PM"
	}
	for order, layouts := range localLayouts {
		d[order] = math.NaN()
		for _, layout := range layouts {
			if at, err := time.Parse(layout+" "+clock, day+" "+hour); err == nil && (order != monthFirst || !dotted) {
				d[order], ok = daysOf(at), true
			}
		}
	}
	return d, ok
}

// A localCell is an entry of a block that holds a localDate.
type localCell struct {
	code int
	days localDate
	at   sighting
}

// readLocalDates gives each local date the one reading that fits them all. A guess needs only
// to tell the days apart, so it takes the first of several.
func (c *clock) readLocalDates() error {
	open := []int{0, 1, 2}
	for _, t := range c.ticks {
		for _, cell := range t.local {
			if open = slices.DeleteFunc(open, func(order int) bool { return math.IsNaN(cell.days[order]) }); len(open) == 0 {
				return c.errorf("%v has its day and month in another order than the dates before it; save them all as 2026-12-31", &cell.at)
			}
		}
	}
	for _, t := range c.ticks {
		for _, cell := range t.local {
			days := cell.days[open[0]]
			for _, order := range open {
				if other := cell.days[order]; other != days && !c.guess {
					return c.errorf("%v may be %s or %s, and no other date in the column tells which; save them as 2026-12-31",
						&cell.at, spellNumber(days, true), spellNumber(other, true))
				}
			}
			t.instants[cell.code] = days
		}
	}
	return nil
}
