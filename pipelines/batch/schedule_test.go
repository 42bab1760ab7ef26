package batch

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dopag/dopag/pipelines/plan"
)

func TestSmallJobsKeepEveryWorkerBusyAndFewAreLoaded(t *testing.T) {
	r, jobs := newSite(t, oneJob).expand()
	p, err := plan.Prepare(t.Context(), jobs[0], &r.loader)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		const workers, jobs = 4, 41
		var mu sync.Mutex
		var loaded, most int
		shares, start := make([]int, jobs), time.Now()
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			loaded += change
			most = max(most, loaded)
		}
		err := schedule(t.Context(), workers, jobs, func(i int) *task {
			count(1)
			return &task{p, func(share int, _ func()) {
				shares[i] = share
				time.Sleep(time.Second / time.Duration(share))
				count(-1)
			}}
		})
		if took := time.Since(start); err != nil || took > 12*time.Second || most > workers || slices.Max(shares[:jobs-2]) != 1 || shares[jobs-1] != workers {
			t.Errorf("got %v after %v, with %d jobs loaded at once and the shares %v", err, took, most, shares)
		}
	})
}
