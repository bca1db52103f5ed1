package orderstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/vault"
)

func TestReplaceCiphertexts_DoesNotUndoConcurrentErasure(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	shard := s.cluster.ListShards()[0]
	identities, err := vault.New(config.Keys{{2}, {1}})
	require.NoError(t, err)
	orders := createOrders(t, s, "key", 2)
	runSQL(t, s, "UPDATE orders SET identity_sealed = ?", identities.SelectOldestKey().Seal("01012345678"))

	updates, _, err := prepareCiphertextUpdates(t.Context(), shard, identities, AllNumbers)
	require.NoError(t, err)
	require.Len(t, updates, 2)
	runSQL(t, s, "UPDATE orders SET identity_sealed = NULL WHERE number = ?", int64(orders[0].Number))
	require.NoError(t, replaceCiphertexts(t.Context(), shard, updates))

	require.Equal(t, 1, countRows(t, s, "orders WHERE identity_sealed IS NULL"))
	updates, _, err = prepareCiphertextUpdates(t.Context(), shard, identities, AllNumbers)
	require.NoError(t, err)
	require.Empty(t, updates)
}
