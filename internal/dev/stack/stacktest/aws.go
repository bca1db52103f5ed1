package stacktest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/localstack"
)

// GetAWSConfig returns the client configuration for the shared LocalStack.
func GetAWSConfig(t testing.TB) aws.Config {
	t.Helper()
	return GetStackAWSConfig(openSharedStack(t, stack.LocalStack))
}

// GetStackAWSConfig returns the client configuration for the LocalStack of s. It disables keep-alives, because goleak
// would report the goroutines of idle connections.
func GetStackAWSConfig(s *stack.Stack) aws.Config {
	return aws.Config{
		Region:       s.GetSetting("AWS_REGION"),
		BaseEndpoint: new(s.GetSetting("AWS_ENDPOINT_URL")),
		Credentials: credentials.NewStaticCredentialsProvider(
			s.GetSetting("AWS_ACCESS_KEY_ID"), s.GetSetting("AWS_SECRET_ACCESS_KEY"), ""),
		HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
}

// GetAWSEnviron lists the NAME=value pairs that point the AWS SDK at the shared LocalStack.
func GetAWSEnviron(t testing.TB) []string {
	t.Helper()
	settings := openSharedStack(t, stack.LocalStack).ListSettings()
	return slices.DeleteFunc(settings, func(pair string) bool { return !strings.HasPrefix(pair, "AWS_") })
}

// CreateQueue creates an empty queue with the attributes of the stack's queue, and returns its URL. The URL of its
// dead-letter queue has the suffix "-dead".
func CreateQueue(t testing.TB) string {
	t.Helper()
	client, name := sqs.NewFromConfig(GetAWSConfig(t)), generateResourceName()
	template, err := client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: new(openSharedStack(t, stack.LocalStack).GetSetting("ORDER_QUEUE_URL")),
		AttributeNames: []types.QueueAttributeName{
			types.QueueAttributeNameVisibilityTimeout, types.QueueAttributeNameRedrivePolicy,
		},
	})
	require.NoError(t, err)
	redrivePolicy := template.Attributes["RedrivePolicy"]
	template.Attributes["RedrivePolicy"] = strings.ReplaceAll(redrivePolicy, localstack.QueueName, name)

	createQueue := func(name string, attributes map[string]string) string {
		queue, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
		require.NoError(t, err)
		registerCleanup(t, func(ctx context.Context) error {
			_, err := client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: queue.QueueUrl})
			return err
		})
		return *queue.QueueUrl
	}
	createQueue(name+"-dead", nil)
	return createQueue(name, template.Attributes)
}

// CreateTopic returns the ARN of a topic with no subscribers.
func CreateTopic(t testing.TB) string {
	t.Helper()
	client := sns.NewFromConfig(GetAWSConfig(t))
	topic, err := client.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new(generateResourceName())})
	require.NoError(t, err)
	registerCleanup(t, func(ctx context.Context) error {
		_, err := client.DeleteTopic(ctx, &sns.DeleteTopicInput{TopicArn: topic.TopicArn})
		return err
	})
	return *topic.TopicArn
}
