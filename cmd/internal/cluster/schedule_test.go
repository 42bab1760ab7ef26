package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

func TestDatesAreThoseOfTheZone(t *testing.T) {
	for _, c := range []struct{ zone, due, text, want string }{
		{"UTC", "2026-12-31T23:30:00Z", "{date}/{date-1}", "2026-12-31/2026-12-30"},
		{"Europe/Paris", "2026-12-31T23:30:00Z", "{date}/{date-365}", "2027-01-01/2026-01-01"},
		{"Europe/Paris", "2026-03-29T22:30:00Z", "{date-1}", "2026-03-29"}, // that day had 23 hours
		{"Europe/Pariss", "2026-12-31T23:30:00Z", "{date}", "want a name such as"},
		{"Local", "2026-12-31T23:30:00Z", "{date}", "want a name such as"},
		{"UTC", "2026-12-31T23:30:00Z", "{date - 1}", "write {date}, or {date-1}"},
	} {
		due, _ := time.Parse(time.RFC3339, c.due)
		s := Schedule{TimeZone: c.zone, Request: batch.Request{Out: c.text, Baseline: c.text, File: config.Reference{Parameters: map[string]string{"day": c.text}}}}
		o, err := s.order(due)
		q := o.Request
		switch {
		case s.Request.File.Parameters["day"] != c.text:
			t.Error("the schedule itself was changed")
		case err != nil && !strings.Contains(err.Error(), c.want), err == nil && (q.Out != c.want || q.Baseline != c.want || q.File.Parameters["day"] != c.want):
			t.Errorf("%+v: got %+v and %v", c, q, err)
		}
	}
}

func TestANightFailsIfAJobDoes(t *testing.T) {
	s := newSite(t, "data: {path: '${day}.csv', exclude: [Region]}"+question)
	s.write("2026-12-30.csv", s.read("log.csv"))
	reference := config.Reference{Path: s.path("job.yaml"), SHA256: "as it was when the schedule was created", Parameters: map[string]string{"day": "{date-1}"}}
	for day, want := range map[int]string{31: "<nil>", 30: "of 1 jobs, 1 failed"} {
		sim := simulate(s.worker())
		due := time.Date(2026, 12, day, 2, 0, 0, 0, time.UTC)
		sim.ExecuteWorkflow(nightWorkflow, Schedule{TimeZone: "UTC", Due: due, Pace: whole, Request: batch.Request{File: reference, Out: s.path("{date}")}})
		s.contains(fmt.Sprint(sim.GetWorkflowError()), want)
	}
	if len(s.results("2026-12-31")) != 1 {
		t.Error("the night left no result")
	}
}

// The dates are those of the IANA time zone database.
func TestASkippedTimeGetsAStandInOnItsOwnDay(t *testing.T) {
	for _, c := range []struct {
		zone         string
		hour, minute int
		want         string
	}{
		{"Europe/Paris", 2, 30, "2026-3-29 3:0:0 "},
		{"America/New_York", 2, 0, "2026-3-8 3:0:0 "},
		{"America/Santiago", 0, 15, "2026-9-6 1:0:0 "},
		{"America/Nuuk", 23, 30, "2026-3-28 22:59:59 "},
		{"Australia/Lord_Howe", 2, 30, ""},
		{"Europe/Paris", 3, 0, ""},
		{"UTC", 2, 0, ""},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		from, all := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), []client.ScheduleRange{{End: 31}}
		nightly := calendarAt(time.Date(2026, 1, 1, c.hour, c.minute, 0, 0, time.UTC))
		nightly.DayOfMonth, nightly.Month, nightly.DayOfWeek, nightly.Year = all, all, all, nil
		got := ""
		for _, e := range standIns([]client.ScheduleCalendarSpec{nightly}, zone, from, from.AddDate(1, 0, 0)) {
			got += fmt.Sprintf("%d-%d-%d %d:%d:%d ", e.Year[0].Start, e.Month[0].Start, e.DayOfMonth[0].Start, e.Hour[0].Start, e.Minute[0].Start, e.Second[0].Start)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestARepeatedTimeRunsOnceUnlessEveryHourDoes(t *testing.T) {
	for _, c := range []struct {
		zone, cron, due string
		runs            bool
	}{
		// These are moments at which a server of version 1.31 starts a night.
		{"America/New_York", "30 1 * * *", "2026-11-01T01:30:00-04:00", true},
		{"America/New_York", "30 1 * * *", "2026-11-01T01:30:00-05:00", false},
		{"America/New_York", "0 0 1 * * * *", "2026-11-01T01:00:00-05:00", false},
		{"America/New_York", "0 2 * * *", "2026-11-01T02:00:00-05:00", true},
		{"America/New_York", "30 * * * *", "2026-11-01T01:30:00-05:00", true},
		{"America/Havana", "@daily", "2026-11-01T00:00:00-05:00", false},
		{"America/Santiago", "30 23 * * *", "2026-04-04T23:30:00-04:00", false},
		{"Europe/Paris", "30 2 * * *", "2026-10-25T02:30:00+01:00", true},
		{"Europe/London", "30 1 * * *", "2026-10-25T01:30:00Z", true},
		{"Australia/Lord_Howe", "45 1 * * *", "2026-04-05T01:45:00+10:30", true},
		{"UTC", "30 2 * * *", "2026-10-25T02:30:00Z", true},
	} {
		due, _ := time.Parse(time.RFC3339, c.due)
		sim := simulate(new(Worker))
		sim.SetStartTime(due)
		sim.ExecuteWorkflow(nightWorkflow, Schedule{TimeZone: c.zone, Cron: c.cron})
		if err := sim.GetWorkflowError(); workflow.IsContinueAsNewError(err) != c.runs || !c.runs && err != nil {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
