package sharding_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/migrations"
	"github.com/jumun/jumun/sharding"
)

func newConstantRule(value string, err error) sharding.SettingRule {
	resolve := func(context.Context, []string, []*sql.DB) (string, error) { return value, err }
	return sharding.SettingRule{Name: "COLOR", Resolve: resolve}
}

func TestSetting_ReachesShardsAddedByGrow(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 1)
	require.NoError(t, sharding.Migrate(t.Context(), dsns, zone, newConstantRule("red", nil)))
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))

	config := newConfig(dsns)
	config.Settings = []sharding.Setting{{Name: "COLOR", Value: "blue"}}
	_, err := sharding.Open(t.Context(), config)
	require.ErrorContains(t, err, "COLOR is \"blue\" here, but `orderctl migrate` recorded \"red\" on shard 1")
	config.Settings = []sharding.Setting{{Name: "COLOR", Value: "red"}, {Name: "UNRECORDED", Value: "x"}}
	waitUntilReady(t, openWithConfig(t, config))
}

func TestSettingRule_ErrorPrecedesSchemaChanges(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 0)
	execSQL(t, dsns[0], "DROP TABLE shard_settings; DELETE FROM "+migrations.VersionTable+" WHERE version_id >= 5")
	ruleErr := errors.New("rejected")
	require.ErrorIs(t, sharding.Migrate(t.Context(), dsns, zone, newConstantRule("", ruleErr)), ruleErr)
	_, err := sharding.Open(t.Context(), newConfig(dsns))
	require.ErrorContains(t, err, "has schema version")
}
