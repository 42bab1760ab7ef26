package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// A client is AWS's, with the regions that it has learned.
type client struct {
	*s3.Client
	settings string   // the variables from which it was made
	regions  sync.Map // by bucket
}

// shared keeps its connections and credentials from one request to the next.
var shared struct {
	sync.Mutex
	*client
}

func connect(ctx context.Context) (*client, error) {
	shared.Lock()
	defer shared.Unlock()
	settings := strings.Join(slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") }), "\n")
	if shared.client != nil && shared.settings == settings {
		return shared.client, nil
	}
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = time.Minute, atOnce
	})
	c, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(transport), config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be read: %w", err)
	}
	if slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(os.Getenv("AWS_NO_SIGN_REQUEST"))) {
		c.Credentials = aws.AnonymousCredentials{}
	} else if _, err := c.Credentials.Retrieve(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), noCredentials(err))
	}
	// A compatible store seldom has a host name for each bucket.
	shared.client = &client{Client: s3.NewFromConfig(c, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil }), settings: settings}
	return shared.client, nil
}

func noCredentials(cause error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](cause); ok {
		return errors.New("the profile's credential_process failed; run it by hand to see why") // the cause quotes its output
	}
	return fmt.Errorf("there are no credentials for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or for a public bucket AWS_NO_SIGN_REQUEST=true (%w)", cause)
}

// request calls an operation in the bucket's region, which S3 names if it is asked in another.
func request[In, Out any](ctx context.Context, bucket string, operation func(*s3.Client, context.Context, In, ...func(*s3.Options)) (Out, error), in In) (out Out, _ error) {
	c, err := connect(ctx)
	if err != nil {
		return out, err
	}
	inRegion := func(o *s3.Options) {
		if region, ok := c.regions.Load(bucket); ok {
			o.Region = region.(string)
		}
	}
	out, err = operation(c.Client, ctx, in, inRegion)
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok && answer.HTTPStatusCode() <= http.StatusBadRequest {
		if region := answer.Response.Header.Get("X-Amz-Bucket-Region"); region != "" {
			c.regions.Store(bucket, region)
			out, err = operation(c.Client, ctx, in, inRegion)
		}
	}
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return out, ctx.Err()
	}
	return out, explain(err)
}

// explain keeps only the code of a store's answer, whose text may quote a key or a token.
func explain(err error) error {
	answer, sent := errors.AsType[*awshttp.ResponseError](err)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return noCredentials(err)
	}
	if !sent {
		return err
	}
	status := answer.HTTPStatusCode()
	code := http.StatusText(status)
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	switch {
	case status < http.StatusMultipleChoices: // there was no answer, or half of one
		return fmt.Errorf("%w: %s", errUnavailable, answer.Err.Error())
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, code == "RequestTimeout":
		return fmt.Errorf("%w (%s)", errUnavailable, code)
	case code == "NoSuchBucket":
		return errors.New("there is no such bucket; check its name, and AWS_ENDPOINT_URL")
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	case code == "InvalidObjectState":
		return errors.New("the object is archived; restore it first")
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		return fmt.Errorf("%w (%s); check the credentials, and that they may get and list objects there", fs.ErrPermission, code)
	}
	return fmt.Errorf("the object store refuses the request (%s); check the credentials, AWS_REGION and AWS_ENDPOINT_URL", code)
}
