package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const scheme = "s3://"

// InBucket reports whether a path is that of S3, as in s3://bucket/key.
func InBucket(path string) bool { return strings.HasPrefix(path, scheme) }

func split(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, scheme), "/")
	return bucket, key
}

// Check refuses an address that cannot be read. Its error does not quote it, since it may hold a secret.
func Check(path string) error {
	switch bucket, key := split(path); {
	case !strings.Contains(path, "://"):
	case !InBucket(path) && regexp.MustCompile(`^[A-Za-z][\w+.-]+://`).MatchString(path):
		return errors.New("the only addresses that can be read start with s3://; write it so, or download the file")
	case !InBucket(path):
	case strings.ContainsAny(bucket, ":@"), strings.Contains(key, "X-Amz-Signature="):
		return errors.New("an s3:// path is s3://BUCKET/KEY and no more; put credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a host in AWS_ENDPOINT_URL")
	case bucket == "" || MayBePattern(bucket):
		return errors.New("an s3:// path starts with the name of one bucket, as in s3://BUCKET/KEY")
	case slices.Contains(strings.Split(key, "/"), ".."):
		return errors.New("stores differ in what .. means in an s3:// path; write the path without it")
	}
	return nil
}

func objectAt(path string, size *int64, tag *string) (File, error) {
	if aws.ToString(tag) == "" {
		return File{}, errors.New("the object store gives no ETag, so a change could not be noticed; download the file")
	}
	return File{Path: path, Size: aws.ToInt64(size), ETag: strings.Trim(*tag, `"`)}, nil
}

func head(ctx context.Context, path string) (File, error) {
	bucket, key := split(path)
	found, err := request(ctx, bucket, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return File{}, err
	}
	return objectAt(path, found.ContentLength, found.ETag)
}

// list yields the objects whose paths start with prefix, page by page, without those that only mark a folder.
func list(ctx context.Context, prefix string) iter.Seq2[File, error] {
	bucket, key := split(prefix)
	return func(yield func(File, error) bool) {
		for next := (&s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &key}); ; {
			page, err := request(ctx, bucket, (*s3.Client).ListObjectsV2, next)
			if err != nil {
				yield(File{}, err)
				return
			}
			for _, o := range page.Contents {
				name := aws.ToString(o.Key)
				if strings.HasPrefix(name, key) && !strings.HasSuffix(name, "/") && !yield(objectAt(scheme+bucket+"/"+name, o.Size, o.ETag)) {
					return
				}
			}
			if !aws.ToBool(page.IsTruncated) {
				return
			}
			if aws.ToString(page.NextContinuationToken) == aws.ToString(next.ContinuationToken) {
				yield(File{}, errors.New("the object store cut its listing short, and offers no next page"))
				return
			}
			next.ContinuationToken = page.NextContinuationToken
		}
	}
}

var fetching = make(chan struct{}, atOnce)

// fetch fills p from an offset of the very object that was found. The client repeats a request
// that fails, but not one whose answer breaks off.
func fetch(ctx context.Context, f File, p []byte, offset int64) error {
	const attempts, patience = 3, 5 * time.Minute
	bucket, key := split(f.Path)
	fetching <- struct{}{}
	defer func() { <-fetching }()
	var broken error
	for range attempts {
		attempt, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		answer, err := request(attempt, bucket, (*s3.Client).GetObject, &s3.GetObjectInput{
			Bucket: &bucket, Key: &key, IfMatch: new(`"` + f.ETag + `"`), Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)),
		})
		if errors.Is(err, fs.ErrNotExist) {
			return ErrChanged
		}
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		switch { // not every store heeds the condition, or the range
		case answer.ETag != nil && strings.Trim(*answer.ETag, `"`) != f.ETag:
			return ErrChanged
		case answer.ContentRange == nil && offset > 0:
			return errors.New("the object store cannot serve a part of an object; download the file")
		}
		var n int
		if n, broken = io.ReadFull(answer.Body, p); broken == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		p, offset = p[n:], offset+int64(n)
	}
	return fmt.Errorf("%w: %s", errUnavailable, broken.Error()) // no reader must take it for the end of the file
}
