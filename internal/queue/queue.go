// Package queue carries event references through SQS, many in each message.
//
// The queue only lowers latency. The outbox is the source of truth, so a message may be lost, duplicated or delayed.
package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jumun/jumun/internal/config"
)

const (
	// maxBatchEntries is SQS's limit on the entries of a batch request.
	maxBatchEntries = 10
	// maxEventsPerMessage keeps a message within the 64 KB that SQS bills as one call.
	maxEventsPerMessage = 750
	// RequestTimeout bounds a request to AWS, whose SDK has no default timeout.
	RequestTimeout = 5 * time.Second
)

var requestCounter = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "jumun_sqs_calls_total",
	Help: "Requests to SQS, by action.",
}, []string{"action"})

// Queue is a client of the internal SQS queue.
type Queue struct {
	client           *sqs.Client
	url              *string
	entriesPerBatch  int
	eventsPerMessage int
}

// LoadAWSConfig loads the SDK's default settings and credential chain. It returns an error if no region is set.
func LoadAWSConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRetryer(func() aws.Retryer {
		// By default the SDK stops retrying after an outage, until enough calls have succeeded.
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.RateLimiter = ratelimit.None
			o.MaxBackoff = 200 * time.Millisecond
		})
	}))
	if err != nil {
		return cfg, fmt.Errorf("load AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("AWS_REGION must be set")
	}
	return cfg, nil
}

// New returns a Queue whose batches hold at most batchLimit items. It sends no request, so it succeeds while SQS is
// down.
func New(awsConfig aws.Config, cfg config.Queue, batchLimit config.PositiveInt) *Queue {
	return &Queue{
		client:           sqs.NewFromConfig(awsConfig),
		url:              new(string(cfg.QueueURL)),
		entriesPerBatch:  min(int(batchLimit), maxBatchEntries),
		eventsPerMessage: min(int(batchLimit), maxEventsPerMessage),
	}
}
