package main

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/sharding"
)

func TestShards_ListGrowLocateAndWithdraw(t *testing.T) {
	dsns := stacktest.CreateShards(t, 3)
	require.NoError(t, sharding.Migrate(t.Context(), dsns[:2], time.UTC))
	t.Setenv("ORDER_STACK_DIR", t.TempDir())
	t.Setenv("ORDER_SHARDS", strings.Join(dsns, ","))
	t.Setenv("ORDER_TIME_ZONE", "UTC")
	runShards := func(args ...string) (string, error) {
		var output strings.Builder
		err := run(t.Context(), append([]string{"shards"}, args...), Printer{&output})
		return output.String(), err
	}
	mustRunShards := func(args ...string) string {
		output, err := runShards(args...)
		require.NoError(t, err)
		return output
	}

	require.Regexp(t, `(?s)the start +2 +active.*\n1 +up +0 +0 +0.*\n2 +spare +-`, mustRunShards("list"))
	_, err := runShards("grow", "--from", "2020-01-01")
	require.ErrorContains(t, err, "not after today")
	_, err = runShards("locate", "12345")
	require.ErrorContains(t, err, "an order number looks like")

	mustRunShards("grow", "--from", "2999-01-01")
	require.Equal(t, "1\n", mustRunShards("locate", "29981231-000000005"))
	require.Equal(t, "2\n", mustRunShards("locate", "29990101-000000005"))
	var list shardList
	require.NoError(t, json.Unmarshal([]byte(mustRunShards("list", "--json")), &list))
	expectedLayouts := []sharding.Layout{{ShardCount: 2, Active: true}, {From: 29990101, ShardCount: 3, Active: true}}
	require.Equal(t, expectedLayouts, list.Layouts)
	require.Equal(t, shardStatus{Index: 2, State: "up", Counts: &shardCounts{}}, list.Shards[2])

	mustRunShards("withdraw", "--from", "2999-01-01")
	require.Equal(t, "1\n", mustRunShards("locate", "29990101-000000005"))
}
