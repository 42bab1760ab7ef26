package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/internal/storage/storagetest"
)

func fromBucket(t *testing.T, o dataset.Options, paths ...string) (string, error) {
	table, _, err := dataset.LoadAll(t.Context(), paths, o)
	if err != nil {
		return "", err
	}
	return summary(table), nil
}

func TestABucketIsReadAsADiskIs(t *testing.T) {
	files := map[string]string{
		"logs/day=1/a.csv": "X,Y\na,0\nb,1\n", "logs/day=2/b c+%é.csv.gz": string(gzipped(t, []byte("Y;X\n1;a\n"))),
		"logs/README.md": "# Logs", "logs/day=2/_SUCCESS": "", "logs/_temporary/c.csv": "X,Y\nc,0\n", "logs-old/a.csv": "X,Y\nd,0\n",
		"lake/_delta_log/0.json": "{}", "lake/day=1/p.parquet": parquetOf(t, 0, 1), "empty.csv": "", "torn/a.csv": "X\na\n", "torn/a.csv.tmp": "",
	}
	bucket, folder := storagetest.New(t), folderOf(t, files)
	for name, content := range files {
		bucket.Put("run [1]/"+name, content)
	}
	bucket.Put("run [1]/logs/day=1/", "") // a console marks a folder so
	for path, want := range map[string]string{
		"logs": "X: a=2 b=1; Y: 0=1 1=2; day: 1=2 2=1", "logs/": "day: 1=2 2=1", "logs/*": "day: 1=2 2=1", "logs/**": "day: 1=2 2=1",
		"logs/**/*.csv*": "day: 1=2 2=1", "logs/day={1,2}": "day: 1=2 2=1", "logs/day=2/b c+%é.csv.gz": "X: a=1", "*-old/a.csv": "X: d=1",
		"lake": "Delta Lake", "lake/day=1": "Delta Lake", "lake/d*/*.parquet": "Delta Lake", "lake/day=1/p.parquet": "Y: 0=1 1=1",
		"empty.csv": "the file is empty", "torn": "unfinished file", "logs/*.tsv": "none matches", "logs/[": "syntax error",
	} {
		local, localErr := fromBucket(t, dataset.Options{}, filepath.Join(folder, path))
		got, err := fromBucket(t, dataset.Options{}, "s3://lake/run [1]/"+path)
		if got != local || !strings.Contains(fmt.Sprint(got, err), want) || !strings.Contains(fmt.Sprint(local, localErr), want) {
			t.Errorf("%s gave %q, %v; on a disk %q, %v", path, got, err, local, localErr)
		}
	}
	if got, err := fromBucket(t, dataset.Options{}, "s3://lake/run [1]/logs/day=1", filepath.Join(folder, "logs-old"), "s3://lake/run [1]/logs-old"); err == nil {
		t.Errorf("only one folder has a day, yet got %s", got)
	}
}

func TestAListingGoesOnPastItsFirstPage(t *testing.T) {
	bucket := storagetest.New(t)
	for i := range 1100 {
		bucket.Put(fmt.Sprintf("logs/%04d.csv", i), fmt.Sprintf("X\n%c\n", 'a'+i/1000))
	}
	if got, err := fromBucket(t, dataset.Options{}, "s3://lake/logs"); got != "X: a=1000 b=100" {
		t.Errorf("got %q, %v", got, err)
	}
	if n := bucket.Requests.Load(); n > 2*1100+20 {
		t.Errorf("that took %d requests", n)
	}
}

// large returns a table in which X is a small part of the bytes, as Parquet and as CSV.
func large(t *testing.T, seed uint64) map[string]string {
	type row struct {
		X     string `parquet:",dict"`
		Noise float64
	}
	rng, rows, text := rand.New(rand.NewPCG(seed, 1)), make([]row, 300_000), bytes.NewBufferString("X,Noise\n")
	for i := range rows {
		rows[i] = row{string(rune('a' + i%2)), rng.Float64()}
		fmt.Fprintf(text, "%s,%.5f\n", rows[i].X, rows[i].Noise)
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(100_000)))
	return map[string]string{"t.parquet": file.String(), "t.csv": text.String(), "t.csv.gz": string(gzipped(t, text.Bytes()))}
}

var onlyX = dataset.Options{Columns: []string{"X"}}

const allOfX = "X: a=150000 b=150000"

func TestOnlyTheParquetColumnsInUseAreFetched(t *testing.T) {
	bucket, content := storagetest.New(t), large(t, 1)["t.parquet"]
	if got, err := fromBucket(t, onlyX, bucket.Put("t.parquet", content)); got != allOfX {
		t.Fatalf("got %q, %v", got, err)
	}
	if bytes, requests := bucket.Bytes.Load(), bucket.Requests.Load(); bytes > int64(len(content)/5) || requests > 8 {
		t.Errorf("%d of %d bytes were fetched, in %d requests", bytes, len(content), requests)
	}
}

func TestLargePartsAreFetchedSideBySide(t *testing.T) {
	bucket, content := storagetest.New(t), large(t, 1)
	var waiting sync.WaitGroup
	for _, name := range []string{"t.parquet", "t.csv"} {
		// No part's first bytes are served until all are asked for.
		var asked atomic.Int64
		waiting.Add(3)
		bucket.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") && asked.Add(1) <= 3 {
				waiting.Done()
				waiting.Wait()
			}
			return false
		})
		for day := range 3 {
			bucket.Put(fmt.Sprintf("%s/day=%d/%[1]s", name, day), content[name])
		}
		if got, err := fromBucket(t, onlyX, "s3://lake/"+name); got != "X: a=450000 b=450000" {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
}

// A fault strikes once the format is known, where a reader might take it for damage or for the end.
func TestAFaultOfTheStoreIsNotTakenForOneOfTheFile(t *testing.T) {
	bucket, other := storagetest.New(t), large(t, 2)
	for name, content := range large(t, 1) {
		load := func(times int64, fault func(http.ResponseWriter, *http.Request) bool) (string, error) {
			var struck atomic.Int64
			bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				return r.Method == http.MethodGet && !strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") && struck.Add(1) <= times && fault(w, r)
			})
			return fromBucket(t, onlyX, bucket.Put(name, content))
		}
		breakOff := func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Range", "bytes 1-9/10")
			w.Header().Set("Content-Length", "9")
			w.WriteHeader(http.StatusPartialContent)
			return true
		}
		if got, err := load(2, breakOff); got != allOfX {
			t.Errorf("%s, broken off twice: got %q, %v", name, got, err)
		}
		if _, err := load(99, breakOff); !storage.Unavailable(err) || strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s, broken off always: got %v", name, err)
		}
		if _, err := load(1, func(http.ResponseWriter, *http.Request) bool { return bucket.Put(name, other[name]) == "" }); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("%s, replaced: got %v", name, err)
		}
	}
}

func TestAStoresRefusalsAreExplainedWithoutSecrets(t *testing.T) {
	bucket := storagetest.New(t)
	path := bucket.Put("t.csv", "X\na\nb\n")
	for given, want := range map[string]string{
		"s3://lake/gone.csv": "s3://lake/gone.csv: " + fs.ErrNotExist.Error(), "s3://pond/t.csv": "no such bucket", "s3://": "one bucket",
		"s3://id:" + storagetest.Secret + "@lake/t.csv": "put credentials in", "gs://lake/t.csv": "start with s3://", "s3://lake/a/../t.csv": "without it",
	} {
		_, err := fromBucket(t, dataset.Options{}, given)
		if requireError(t, err, want); strings.Contains(err.Error(), storagetest.Secret) {
			t.Error(err)
		}
	}
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{http.StatusForbidden, "InvalidAccessKeyId", "permission denied (InvalidAccessKeyId)"},
		{http.StatusBadRequest, "ExpiredToken", "(ExpiredToken); check the credentials"},
		{http.StatusServiceUnavailable, "SlowDown", "unavailable"},
	} {
		bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool { return storagetest.Refuse(w, r, c.status, c.code) })
		_, err := fromBucket(t, dataset.Options{}, path)
		if requireError(t, err, path, c.want); strings.Contains(err.Error(), storagetest.Secret) || storage.Unavailable(err) != (c.code == "SlowDown") {
			t.Error(err)
		}
	}
}

func TestARequestIsRepeatedAndFollowsTheBucketToItsRegion(t *testing.T) {
	bucket := storagetest.New(t)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if bucket.Requests.Load() == 1 {
			return storagetest.Refuse(w, r, http.StatusInternalServerError, "InternalError")
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		return !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/") && storagetest.Refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
	})
	if got, err := fromBucket(t, dataset.Options{}, bucket.Put("t.csv", "X\na\nb\n")); got != "X: a=1 b=1" || bucket.Requests.Load() != 4 {
		t.Errorf("got %q, %v after %d requests", got, err, bucket.Requests.Load())
	}
}

func TestAFolderNeedsNoRightsAboveIt(t *testing.T) {
	bucket := storagetest.New(t)
	bucket.Put("team/logs/t.csv", "X\na\nb\n")
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return !strings.Contains(r.URL.Path+r.URL.Query().Get("prefix"), "team/logs/") && storagetest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	for _, path := range []string{"s3://lake/team/logs", "s3://lake/team/logs/*.csv"} {
		if got, err := fromBucket(t, dataset.Options{}, path); got != "X: a=1 b=1" {
			t.Errorf("%s gave %q, %v", path, got, err)
		}
	}
}
