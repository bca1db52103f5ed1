package config_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
)

var validEnviron = []string{
	"ORDER_SHARDS=a,b", "ORDER_QUEUE_URL=http://127.0.0.1:1/q/ \r",
	"ORDER_IDENTITY_KEY=MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=",
	"ORDER_JWT_SECRET=canary",
}

func TestLoad_AppliesDefaultsAndTrimsWhitespace(t *testing.T) {
	t.Parallel()
	settings, err := config.Load[config.API](validEnviron)
	require.NoError(t, err)
	require.Equal(t, config.QueueURL("http://127.0.0.1:1/q"), settings.QueueURL)
	require.Equal(t, 30*24*time.Hour, settings.CancellationPeriod.Duration)
	require.Equal(t, "Asia/Seoul", settings.Zone.String())
	require.NotContains(t, fmt.Sprintf("%+v", settings), "canary")
}

func TestLoad_NamesOnlyInvalidVariable(t *testing.T) {
	t.Parallel()
	const fifoError = "must name a standard %[1]s: a .fifo %[1]s needs a group id, which no message has"
	for _, testCase := range []struct{ pair, expected string }{
		{"ORDER_QUEUE_URL=http://127.0.0.1:1/q.fifo/", "ORDER_QUEUE_URL: " + fmt.Sprintf(fifoError, "queue")},
		{"ORDER_TOPIC_ARN=arn:aws:sns:r:1:t.fifo", "ORDER_TOPIC_ARN: " + fmt.Sprintf(fifoError, "topic")},
		{"ORDER_SHARDS=", "ORDER_SHARDS must be set"},
		{"ORDER_ACCEPT_WITHIN=10", "ORDER_ACCEPT_WITHIN: must be a positive duration, such as 90s, 10m or 720h"},
		{"ORDER_BATCH_LIMIT=0", "ORDER_BATCH_LIMIT: must be a positive integer"},
		{"ORDER_QUEUE_URL=user:canary@host", "ORDER_QUEUE_URL: must be a URL that begins with http:// or https://"},
		{
			"ORDER_IDENTITY_KEY=canary",
			"ORDER_IDENTITY_KEY: key 1 must be 32 bytes in base64, as `openssl rand -base64 32` prints them",
		},
	} {
		_, err := config.Load[config.API](append(slices.Clone(validEnviron), testCase.pair))
		require.EqualError(t, err, testCase.expected)
	}
}

func TestLoad_RequiresProviderKeyOnlyFromServiceThatSendsIt(t *testing.T) {
	t.Parallel()
	environ := append(slices.Clone(validEnviron), "ORDER_MONGO_URI=m", "ORDER_PAYMENTS_URL=http://127.0.0.1")
	settings, err := config.Load[config.API](environ)
	require.NoError(t, err)
	require.True(t, settings.Payments.IsSet())
	_, err = config.Load[config.Processor](environ)
	require.EqualError(t, err, "ORDER_PAYMENTS_KEY must be set, since ORDER_PAYMENTS_URL is")
}

func TestURL_JoinKeepsTrailingSlashForEmptyPath(t *testing.T) {
	t.Parallel()
	var address config.URL
	require.NoError(t, address.UnmarshalText([]byte("http://127.0.0.1:1/hooks/")))
	require.Equal(t, "http://127.0.0.1:1/hooks/", address.Join(""))
	require.Equal(t, "http://127.0.0.1:1/hooks/v1/holds", address.Join("/v1/holds"))
}

func TestSettings_AreDocumented(t *testing.T) {
	t.Parallel()
	documentation, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	for _, name := range slices.Concat(config.ListVariables[config.API](), config.ListVariables[config.InternalAPI](),
		config.ListVariables[config.Processor](), config.ListVariables[config.Sandbox]()) {
		require.Contains(t, string(documentation), "`"+name+"`")
	}
}
