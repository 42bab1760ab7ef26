package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dopag/dopag/internal/storage/storagetest"
	"github.com/dopag/dopag/pipelines/batch"
)

const fromBucket = "by: Region\ndata: {path: 's3://lake/logs/*.csv'}" + question

func (s *site) bucketWorker(root string) *Worker {
	w := s.worker()
	var err error
	w.Roots, err = NewRoots(s.dir, root)
	s.must(err)
	return w
}

func TestAWorkerReadsABucketOnlyUnderItsRoots(t *testing.T) {
	s, bucket := newSite(t, fromBucket), storagetest.New(t)
	bucket.Put("logs/a.csv", s.read("log.csv"))
	for _, root := range []string{s.dir, "s3://lake/log", "s3://lak", "s3://lake/logs/old"} {
		_, told, _ := simulate(s.bucketWorker(root)).run(s.order(whole))
		if s.contains(fmt.Sprint(told), "outside the worker's roots"); bucket.Requests.Load() > 0 {
			t.Fatalf("the bucket was asked under %s", root)
		}
	}
	_, err, _ := simulate(s.bucketWorker("s3://lake/logs/")).run(s.order(minced))
	s.must(err)
	s.local("local")
	s.sameResults("out", "local", 3)
}

func TestANightOutlastsAnHourWithoutItsStorage(t *testing.T) {
	for _, step := range []string{surveyActivity, startActivity} {
		s, bucket := newSite(t, "data: {path: 's3://lake/logs/*.csv', exclude: [Region]}"+question), storagetest.New(t)
		bucket.Put("logs/a.csv", s.read("log.csv"))
		var down atomic.Bool
		bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			return down.Load() && storagetest.Refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
		})
		sim := simulate(s.bucketWorker("s3://lake"))
		began := sim.Now()
		sim.before = func(name string, _ int32) { down.Store(name == step && sim.Now().Sub(began) < time.Hour) }
		summary, err, _ := sim.run(s.order(whole))
		if s.must(err); summary.Count(batch.Ran) != 1 || summary.Jobs[0].Label != "a" || sim.started.of(step) != attempts {
			t.Errorf("after %d attempts at %s, got %+v", sim.started.of(step), step, summary.Jobs)
		}
	}
}

func TestABucketsJobsAreSkippedAndVerifiedUntilAnObjectIsReplaced(t *testing.T) {
	s, bucket := newSite(t, fromBucket), storagetest.New(t)
	bucket.Put("logs/a.csv", chain(1, 300, 5))
	bucket.Put("logs/b.csv", chain(1, 310, 5))
	faults := func() (all []string) {
		checks, err := batch.NewRunner(batch.Options{Version: "v1"}).Verify(t.Context(), s.path("out"))
		s.must(err)
		for _, check := range checks {
			all = append(all, check.Faults...)
		}
		return all
	}
	first := s.local("out")
	if manifest := s.read("out/" + first.Jobs[0].Name + "/manifest.json"); !strings.Contains(manifest, `"etag"`) || strings.Contains(manifest, storagetest.Secret) {
		t.Error(manifest)
	}
	if again := s.local("out"); first.Count(batch.Ran) != 2 || again.Count(batch.Skipped) != 2 || faults() != nil {
		t.Errorf("got %+v, then %+v and the faults %q", first.Jobs, again.Jobs, faults())
	}
	bucket.Put("logs/b.csv", strings.Replace(chain(1, 310, 5), secret+"1\n", secret+"0\n", 1)) // of the same size
	s.contains(fmt.Sprint(faults()), "the input s3://lake/logs/b.csv has changed")
	if jobs := s.local("out").Jobs; jobs[0].State != batch.Skipped || jobs[1].State != batch.Ran {
		t.Errorf("got %+v", jobs)
	}
}

func TestAnObjectThatIsReplacedDuringARunFailsItsJob(t *testing.T) {
	s, bucket := newSite(t, fromBucket), storagetest.New(t)
	bucket.Put("logs/a.csv", chain(1, 300, 5))
	sim := simulate(s.bucketWorker("s3://lake"))
	sim.before = func(name string, _ int32) {
		if name == startActivity {
			bucket.Put("logs/a.csv", chain(1, 310, 5))
		}
	}
	summary, err, _ := sim.run(s.order(whole))
	s.must(err)
	s.contains(summary.Jobs[0].Error, "s3://lake/logs/a.csv", "has changed since the run started")
}
