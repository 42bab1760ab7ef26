package cluster

import (
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// standIns returns a calendar for each day in [from, to) on which the clocks of the zone jump over a time
// of the calendars, which Temporal would not run. It names the moment after the jump or, if that is
// on the next day, the one before.
func standIns(calendars []client.ScheduleCalendarSpec, zone *time.Location, from, to time.Time) (extra []client.ScheduleCalendarSpec) {
	const day = 24 * time.Hour
	for t := from.In(zone); t.Before(to); t = t.Add(day) {
		_, before := t.Zone()
		_, after := t.Add(day).Zone()
		jump, _ := t.Add(day).ZoneBounds()
		for skipped := range after - before {
			wall := jump.In(time.FixedZone("", before)).Add(time.Duration(skipped) * time.Second)
			if slices.ContainsFunc(calendars, func(c client.ScheduleCalendarSpec) bool { return matches(c, wall) }) {
				if jump.Day() != wall.Day() {
					jump = jump.Add(-time.Second)
				}
				extra = append(extra, calendarAt(jump))
				break
			}
		}
	}
	return extra
}

// repeated reports whether Temporal has run a schedule at t's time of day before the clocks were put back.
// It runs one at the moment that [time.Date] picks, which west of Greenwich is the first of the two, and then again an hour later.
// To the east it picks the second, and that is the only run.
func repeated(t time.Time) bool {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location()).Before(t)
}

// atFixedHours reports whether a cron expression names its hours. As in cron itself, one for every hour runs in a repeated hour too.
func atFixedHours(cron string) bool {
	cron, _, _ = strings.Cut(cron, "#")
	fields := slices.DeleteFunc(strings.Fields(cron), func(field string) bool { return strings.Contains(field, "TZ=") })
	switch {
	case len(fields) == 7: // it starts with seconds
		return fields[2] != "*"
	case len(fields) >= 5:
		return fields[1] != "*"
	}
	return len(fields) == 1 && fields[0] != "@hourly" // such as @daily, but not @every 90m
}

// matches takes a calendar as the server describes it, where only the years may be left out.
func matches(c client.ScheduleCalendarSpec, t time.Time) bool {
	in := func(ranges []client.ScheduleRange, n int) bool {
		return slices.ContainsFunc(ranges, func(r client.ScheduleRange) bool {
			return r.Start <= n && n <= max(r.Start, r.End) && (n-r.Start)%max(1, r.Step) == 0
		})
	}
	return in(c.Second, t.Second()) && in(c.Minute, t.Minute()) && in(c.Hour, t.Hour()) && in(c.DayOfMonth, t.Day()) &&
		in(c.Month, int(t.Month())) && in(c.DayOfWeek, int(t.Weekday())) && (len(c.Year) == 0 || in(c.Year, t.Year()))
}

func calendarAt(t time.Time) client.ScheduleCalendarSpec {
	only := func(n int) []client.ScheduleRange { return []client.ScheduleRange{{Start: n}} }
	return client.ScheduleCalendarSpec{
		Second: only(t.Second()), Minute: only(t.Minute()), Hour: only(t.Hour()),
		DayOfMonth: only(t.Day()), Month: only(int(t.Month())), Year: only(t.Year()),
		Comment: "for the time that the clock change skips",
	}
}
