package stack_test

import (
	"testing"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
)

func newStack(t *testing.T) *stack.Stack {
	t.Helper()
	s, err := stack.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

func TestStack_SettingsAreValidForEveryProgram(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	businessTime := time.Date(2031, 1, 31, 23, 59, 0, 0, time.UTC)
	s.SetClock(businessTime)
	s.ShardCount, s.NoTopic = 3, true

	mustLoadSettings[config.API](t, s.ListSettings())
	mustLoadSettings[config.InternalAPI](t, s.ListSettings())
	mustLoadSettings[config.Sandbox](t, s.ListSettings())
	processor := mustLoadSettings[config.Processor](t, s.ListSettings())
	require.Len(t, processor.Shards, 3)
	require.Empty(t, processor.TopicARN)
	require.WithinDuration(t, businessTime, processor.Now(), time.Minute)
	require.GreaterOrEqual(t, len(processor.JWTSecret), 32)
	require.NotEqual(t, s.GetSetting("ORDER_JWT_SECRET"), newStack(t).GetSetting("ORDER_JWT_SECRET"))
}

func TestStack_MergeEnvironUsesOneAWSAccount(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	userEnviron := []string{
		"AWS_PROFILE=work", "AWS_ACCESS_KEY_ID=users-own", "ORDER_MONGO_URI=mongodb://127.0.0.1:1/other",
	}
	require.Equal(t, userEnviron, s.MergeEnviron(userEnviron), "a stack that does not exist must add no variable")
	require.NoError(t, s.Create())

	localValues := env.ToMap(s.MergeEnviron(userEnviron))
	require.NotContains(t, localValues, "AWS_PROFILE")
	require.Equal(t, "test", localValues["AWS_ACCESS_KEY_ID"])
	require.Equal(t, s.GetSetting("ORDER_SHARDS"), localValues["ORDER_SHARDS"])
	require.Equal(t, "mongodb://127.0.0.1:1/other", localValues["ORDER_MONGO_URI"])

	remoteValues := env.ToMap(s.MergeEnviron(append(userEnviron, "ORDER_QUEUE_URL=https://sqs.example.com/1/orders")))
	require.Equal(t, "work", remoteValues["AWS_PROFILE"])
	require.Equal(t, "users-own", remoteValues["AWS_ACCESS_KEY_ID"])
	require.NotContains(t, remoteValues, "AWS_ENDPOINT_URL")
	require.NotContains(t, remoteValues, "AWS_SECRET_ACCESS_KEY")
	require.NotContains(t, remoteValues, "ORDER_TOPIC_ARN")
}

func TestStack_SettingsOverrideInheritedVariables(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	s.InheritedEnviron = []string{
		"ORDER_ACCEPT_WITHIN=5s", "ORDER_SHARDS=elsewhere", "AWS_PROFILE=work", "GOGC=200", "TERM=xterm",
	}
	s.Overrides = []string{"ORDER_PAYMENTS_URL=http://127.0.0.1:1"}
	serviceValues := env.ToMap(s.NewOrderctlCommand(t.Context()).Env)
	require.Equal(t, "5s", serviceValues["ORDER_ACCEPT_WITHIN"])
	require.Equal(t, "200", serviceValues["GOGC"])
	require.Equal(t, "http://127.0.0.1:1", serviceValues["ORDER_PAYMENTS_URL"])
	require.Equal(t, s.GetSetting("ORDER_SHARDS"), serviceValues["ORDER_SHARDS"])
	require.NotContains(t, serviceValues, "AWS_PROFILE")
	require.NotContains(t, serviceValues, "TERM")
}
