// Package storagetest serves a bucket on loopback, for tests.
package storagetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Secret is in each of the credentials.
const Secret = "zq7credential"

// A Bucket is s3://lake.
type Bucket struct {
	Requests, Bytes atomic.Int64 // that it has served

	t         testing.TB
	objects   *s3mem.Backend
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// New starts a bucket, and points the AWS variables at it for the rest of the test.
func New(t testing.TB) *Bucket {
	b := &Bucket{t: t, objects: s3mem.New()}
	if err := b.objects.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	store := gofakes3.New(b.objects).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.Requests.Add(1)
		if answered := b.intercept.Load(); answered == nil || !(*answered)(w, r) {
			store.ServeHTTP(counted{w, &b.Bytes}, r)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID": Secret + "id", "AWS_SECRET_ACCESS_KEY": Secret + "key", "AWS_SESSION_TOKEN": Secret + "token",
		"AWS_MAX_ATTEMPTS": "1", // each further one waits for seconds
	} {
		t.Setenv(name, value)
	}
	return b
}

// Put stores an object, and returns its path.
func (b *Bucket) Put(key, content string) string {
	if _, err := b.objects.PutObject("lake", key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil); err != nil {
		b.t.Error(err)
	}
	return "s3://lake/" + key
}

// Intercept shows each request to a function first, which reports whether it has answered it.
func (b *Bucket) Intercept(answered func(http.ResponseWriter, *http.Request) bool) {
	b.intercept.Store(&answered)
}

// Refuse answers as S3 does, with a text that quotes the request's credentials.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) bool {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>"+r.Header.Get("Authorization")+"</Message></Error>")
	return true
}

type counted struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}
