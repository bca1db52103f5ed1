package vault_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/vault"
)

const identityNumber = "1544202012345678901"

var oldKey, newKey = config.Key{1}, config.Key{2}

func newVault(t *testing.T, keys ...config.Key) *vault.Vault {
	t.Helper()
	v, err := vault.New(keys)
	require.NoError(t, err)
	return v
}

// computeFingerprint returns the fingerprint of identityNumber in a process that has keys and has read record.
func computeFingerprint(t *testing.T, record vault.KeyRecord, keys ...config.Key) [16]byte {
	t.Helper()
	encoded, err := record.Encode()
	require.NoError(t, err)
	require.LessOrEqual(t, len(encoded), 1024, "the record must fit its column")
	v := newVault(t, keys...)
	require.NoError(t, v.LoadRecord(encoded))
	fingerprint, err := v.ComputeFingerprint([]byte(identityNumber))
	require.NoError(t, err)
	return fingerprint
}

func TestVault_EncryptsWithFirstKeyAndDecryptsWithAll(t *testing.T) {
	t.Parallel()
	oldVault, mixedVault := newVault(t, oldKey), newVault(t, newKey, oldKey)
	ciphertext := oldVault.Seal(identityNumber)
	require.NotContains(t, string(ciphertext), identityNumber)
	require.NotEqual(t, ciphertext, oldVault.Seal(identityNumber))
	require.LessOrEqual(t, len(ciphertext), 64, "the ciphertext must fit its column")

	reencrypted, err := mixedVault.Reencrypt(ciphertext)
	require.NoError(t, err)
	plaintext, err := newVault(t, newKey).Open(reencrypted)
	require.NoError(t, err)
	require.Equal(t, identityNumber, plaintext)
	replacement, err := mixedVault.Reencrypt(reencrypted)
	require.NoError(t, err)
	require.Nil(t, replacement)
}

func TestVault_ReencryptsCiphertextWithoutHeader(t *testing.T) {
	t.Parallel()
	const headerLength = 12
	reencrypted, err := newVault(t, newKey, oldKey).Reencrypt(newVault(t, oldKey).Seal(identityNumber)[headerLength:])
	require.NoError(t, err)
	plaintext, err := newVault(t, newKey).Open(reencrypted)
	require.NoError(t, err)
	require.Equal(t, identityNumber, plaintext)
}

func TestVault_DistinguishesMissingKeyFromCorruption(t *testing.T) {
	t.Parallel()
	ciphertext := newVault(t, newKey, oldKey).Seal(identityNumber)
	_, err := newVault(t, oldKey).Open(ciphertext)
	require.ErrorIs(t, err, vault.ErrMissingKey)

	ciphertext[len(ciphertext)-1]++
	for _, corrupt := range [][]byte{ciphertext, []byte("corrupt"), nil} {
		_, err = newVault(t, newKey).Open(corrupt)
		require.ErrorIs(t, err, vault.ErrWrongKey)
	}
}

func TestVault_FingerprintDependsOnDeploymentKey(t *testing.T) {
	t.Parallel()
	_, err := newVault(t, oldKey).ComputeFingerprint(nil)
	require.ErrorIs(t, err, vault.ErrNoFingerprintKey)
	require.NotEqual(t, computeFingerprint(t, newVault(t, oldKey).NewRecord(), oldKey),
		computeFingerprint(t, newVault(t, newKey).NewRecord(), newKey))
}

func TestKeyRecord_KeepsFingerprintAcrossManyRotations(t *testing.T) {
	t.Parallel()
	record := newVault(t, oldKey).NewRecord()
	expected := computeFingerprint(t, record, oldKey)
	for index := byte(1); index < 50; index++ {
		previousKey, nextKey := config.Key{index}, config.Key{index + 1}
		rotating := newVault(t, nextKey, previousKey)
		require.Equal(t, expected, computeFingerprint(t, record, nextKey, previousKey))
		started, err := rotating.StartRotation(record)
		require.NoError(t, err)
		require.Error(t, newVault(t, nextKey).CheckRecord(started))
		require.Equal(t, expected, computeFingerprint(t, started, nextKey, previousKey))
		record, err = rotating.FinishRotation(started)
		require.NoError(t, err)
		require.Equal(t, expected, computeFingerprint(t, record, nextKey))
		require.ErrorContains(t, newVault(t, previousKey, nextKey).CheckRecord(record), "retired")
	}
}

func TestDecodeRecord_RequiresKeyOfRestoredShard(t *testing.T) {
	t.Parallel()
	initial := newVault(t, oldKey).NewRecord()
	finished, err := newVault(t, newKey, oldKey).FinishRotation(initial)
	require.NoError(t, err)
	initialValue, err := initial.Encode()
	require.NoError(t, err)
	finishedValue, err := finished.Encode()
	require.NoError(t, err)

	merged, err := vault.DecodeRecord(initialValue, finishedValue)
	require.NoError(t, err)
	require.Error(t, newVault(t, newKey).CheckRecord(merged))
	require.Error(t, newVault(t, oldKey).CheckRecord(merged))
	require.Equal(t, computeFingerprint(t, initial, oldKey), computeFingerprint(t, merged, newKey, oldKey))
}
