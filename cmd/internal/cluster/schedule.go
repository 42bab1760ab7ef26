package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a worker's machine may have no zones

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

// Schedule is a run that repeats. In the parameters and folders of its request,
// {date} stands for the day on which a run is due, and {date-N} for N days before.
type Schedule struct {
	Name     string        `json:"name"`
	Cron     string        `json:"cron"`
	TimeZone string        `json:"time_zone"`
	Request  batch.Request `json:"request"`
	Pace     Pace          `json:"pace"`
	// A night times out if no worker takes it up within WorkerWait, or if it then lasts longer than TimeLimit. 0 is no limit.
	WorkerWait time.Duration `json:"worker_wait,omitempty"`
	TimeLimit  time.Duration `json:"time_limit,omitempty"`
	// Due is set once a worker has taken a night up.
	Due time.Time `json:"due,omitzero"`
}

// Listing is a schedule with its state.
type Listing struct {
	Schedule
	Paused bool      `json:"paused"`
	Next   time.Time `json:"next,omitzero"`
}

// catchUp is how late a run may start after the server was down. Temporal's default is a year.
const catchUp = 23 * time.Hour

var (
	datePlaceholder = regexp.MustCompile(`\{date(-\d{1,4})?\}`)
	mistypedDate    = regexp.MustCompile(`(?i)\{ *date[^{}]*\}`)
)

func (s Schedule) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || zone == time.Local {
		return nil, &config.Error{File: "--time-zone", Message: fmt.Sprintf("want a name such as UTC or Europe/Paris, but this is %q", s.TimeZone)}
	}
	return zone, nil
}

// order returns the run that is due at a time. It takes the job file and the workers' version as they are then.
func (s Schedule) order(due time.Time) (Order, error) {
	zone, err := s.zone()
	if err != nil {
		return Order{}, err
	}
	year, month, day := due.In(zone).Date()
	fill := func(text string) string {
		text = datePlaceholder.ReplaceAllStringFunc(text, func(found string) string {
			days, _ := strconv.Atoi(datePlaceholder.FindStringSubmatch(found)[1]) // none is 0
			return time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		})
		if found := mistypedDate.FindString(text); found != "" {
			err = &config.Error{File: found, Message: "write {date}, or {date-1} for the day before"}
		}
		return text
	}
	q := s.Request
	q.Out, q.Baseline = fill(q.Out), fill(q.Baseline)
	q.File.SHA256, q.File.Parameters = "", maps.Clone(q.File.Parameters)
	for _, name := range slices.Sorted(maps.Keys(q.File.Parameters)) {
		q.File.Parameters[name] = fill(q.File.Parameters[name])
	}
	return Order{Request: q, Pace: s.Pace}, err
}

// runNight fails if a job or a gate did, because nobody is there to read an exit status.
func runNight(ctx workflow.Context, s Schedule) (sum tally, err error) {
	if s.Due.IsZero() {
		// A run that is late, or backfilled, is still for the day on which it was due.
		var ok bool
		if s.Due, ok = workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")); !ok {
			s.Due = workflow.Now(ctx)
		}
		if zone, err := s.zone(); err == nil && atFixedHours(s.Cron) && repeated(s.Due.In(zone)) {
			return sum, nil // it ran when the clocks first showed this time
		}
		// Without a worker only the server's timeout can end a night. This first run has the short one.
		return sum, workflow.NewContinueAsNewError(workflow.WithWorkflowRunTimeout(ctx, s.TimeLimit), nightWorkflow, s)
	}
	o, err := s.order(s.Due)
	if err != nil {
		return sum, final(misconfigured, "%v", err)
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: workflowID(o.Request.Out), WaitForCancellation: true})
	if err = workflow.ExecuteChildWorkflow(ctx, runWorkflow, o).Get(ctx, &sum); err == nil && sum.Failed+sum.Gated > 0 {
		err = final(stopped, "of %d jobs, %d failed and %d failed a gate; see %s", sum.Jobs, sum.Failed, sum.Gated, o.Request.Out)
	}
	return sum, err
}

// CreateSchedule has the server start s from now on. A run that is due while the last goes on waits for it.
func (c *Cluster) CreateSchedule(ctx context.Context, s Schedule) error {
	if _, err := s.order(time.Now()); err != nil {
		return err
	}
	handle, err := c.client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:   s.Name,
		Spec: client.ScheduleSpec{CronExpressions: []string{s.Cron}, TimeZoneName: s.TimeZone},
		Action: &client.ScheduleWorkflowAction{
			ID: "dopag-night:" + s.Name, Workflow: nightWorkflow, Args: []any{s}, TaskQueue: c.queue,
			WorkflowRunTimeout: s.WorkerWait,
		},
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL, CatchupWindow: catchUp,
		Memo: map[string]any{memoKey: s},
	})
	if _, invalid := errors.AsType[*serviceerror.InvalidArgument](err); invalid {
		return &config.Error{Message: fmt.Sprintf("Temporal refuses the schedule %q at %q: %v", s.Name, s.Cron, err)}
	}
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return &config.Error{Message: fmt.Sprintf("there is a schedule %q already; delete it first, or choose another name", s.Name)}
	}
	if err != nil {
		return err
	}
	if err := coverClockChanges(ctx, handle, s); err != nil {
		return errors.Join(err, handle.Delete(context.WithoutCancel(ctx)))
	}
	return nil
}

// coverClockChanges adds to a new schedule the runs that spring's clock changes would lose, past ones for backfills too.
// Only the server knows what its cron expression means, so this is a second step.
func coverClockChanges(ctx context.Context, handle client.ScheduleHandle, s Schedule) error {
	const yearsBack, yearsAhead = 10, 40
	zone, err := s.zone()
	if err != nil {
		return err
	}
	return handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule, now := in.Description.Schedule, time.Now()
		extra := standIns(schedule.Spec.Calendars, zone, now.AddDate(-yearsBack, 0, 0), now.AddDate(yearsAhead, 0, 0))
		if extra == nil {
			return nil, temporal.ErrSkipScheduleUpdate
		}
		schedule.Spec.Calendars = append(schedule.Spec.Calendars, extra...)
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}})
}

// memoKey marks dopag's schedules among the namespace's, and holds what they were created from.
const memoKey = "dopag"

// Schedules lists dopag's schedules in the namespace, by name. The server may take a moment to show a change.
func (c *Cluster) Schedules(ctx context.Context) ([]Listing, error) {
	entries, err := c.client.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return nil, err
	}
	listed := []Listing{}
	for entries.HasNext() {
		entry, err := entries.Next()
		if err != nil {
			return nil, err
		}
		memo, ours := entry.Memo.GetFields()[memoKey]
		if !ours {
			continue
		}
		l := Listing{Paused: entry.Paused}
		if err := converter.GetDefaultDataConverter().FromPayload(memo, &l.Schedule); err != nil {
			return nil, fmt.Errorf("schedule %s: %w", entry.ID, err)
		}
		if len(entry.NextActionTimes) > 0 {
			l.Next = entry.NextActionTimes[0]
		}
		listed = append(listed, l)
	}
	slices.SortFunc(listed, func(a, b Listing) int { return strings.Compare(a.Name, b.Name) })
	return listed, nil
}

// find returns one of dopag's schedules, and what it was created from.
func (c *Cluster) find(ctx context.Context, name string) (handle client.ScheduleHandle, s Schedule, _ error) {
	handle = c.client.ScheduleClient().GetHandle(ctx, name)
	found, err := handle.Describe(ctx)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing || err == nil && found.Memo.GetFields()[memoKey] == nil {
		return nil, s, &config.Error{Message: fmt.Sprintf("dopag has no schedule %q; see `dopag-cluster schedule list`", name)}
	}
	if err == nil {
		err = converter.GetDefaultDataConverter().FromPayload(found.Memo.GetFields()[memoKey], &s)
	}
	return handle, s, err
}

// Backfill has the server run, one after another, the nights that were due from the first day to the last, in the schedule's zone.
func (c *Cluster) Backfill(ctx context.Context, name string, first, last time.Time) error {
	handle, s, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	zone, err := s.zone()
	if err != nil {
		return err
	}
	return handle.Backfill(ctx, client.ScheduleBackfillOptions{Backfill: []client.ScheduleBackfill{{
		Start: dayStart(first, zone), End: dayStart(last.AddDate(0, 0, 1), zone).Add(-time.Second),
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL,
	}}})
}

// dayStart returns the first moment of a date in a zone, where midnight may be skipped.
func dayStart(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}

// DeleteSchedule deletes one of dopag's schedules. A run that it has started goes on.
func (c *Cluster) DeleteSchedule(ctx context.Context, name string) error {
	handle, _, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	return handle.Delete(ctx)
}
