package e2e

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

var otherIdentityKey = "ORDER_IDENTITY_KEY=" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))

// requireSettingRejected runs command with one NAME=value pair changed, and expects a failure that names the setting.
func (f fixture) requireSettingRejected(pair string, command ...string) {
	f.t.Helper()
	// A service that passed the check would fail on this address, with another message.
	environ := append(f.Environ(), "ORDER_API_LISTEN=127.0.0.1:-1", "ORDER_PROCESSOR_LISTEN=127.0.0.1:-1", pair)
	result := harness.Run(f.t, command[0], environ, command[1:]...)
	name, _, _ := strings.Cut(pair, "=")
	require.Equal(f.t, 1, result.ExitCode, "%v with another %s", command, name)
	require.Contains(f.t, result.Stderr, name)
	require.NotContains(f.t, result.Stderr, f.GetSetting("ORDER_IDENTITY_KEY"))
}

func TestSharedSettings_MismatchPreventsStart(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Topic: true})
	for _, program := range []string{stack.API, stack.Processor} {
		f.requireSettingRejected("ORDER_TOPIC_ARN=", program)
		f.requireSettingRejected("ORDER_TOPIC_ARN="+f.TopicARN+"-other", program)
		f.requireSettingRejected(otherIdentityKey, program)
	}
	f.requireSettingRejected("ORDER_TOPIC_ARN=", "orderctl", "republish", "--from", "2020-01-01")
}

func TestSharedSettings_AreCheckedOnFirstContact(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	// The shard is down while this table is missing.
	f.Exec(t, "RENAME TABLE shard_identity TO hidden_identity")
	f.API.Set(otherIdentityKey)
	f.startProcesses(f.API)
	f.Exec(t, "RENAME TABLE hidden_identity TO shard_identity")

	polltest.WaitUntil(t, "the setting to be logged", func() bool {
		return strings.Contains(f.API.ReadLog(t), "ORDER_IDENTITY_KEY")
	})
	_, err := f.As(order.RoleCheckout, "cart").PlaceOrder(t.Context(), "key-1", newCashCart())
	require.ErrorContains(t, err, "503")
	status, _ := f.API.Get(t, "/readyz")
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.Zero(t, f.CountRows(t, "SELECT COUNT(*) FROM shard_counters"))
	require.Zero(t, f.CountRows(t, "SELECT SUM(beat_count) FROM shard_heartbeats"))
}

func TestMigrate_ChangesTopicButRemovesItOnlyOnRequest(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Topic: true})
	f.startProcesses(f.API)
	f.requireSettingRejected("ORDER_TOPIC_ARN=", "orderctl", "migrate")
	require.Equal(t, 2, f.RunOrderctl(t, "migrate", "--remove-topic").ExitCode, "ORDER_TOPIC_ARN is still set")

	f.Set("ORDER_TOPIC_ARN=")
	f.MustRunOrderctl(t, "migrate", "--remove-topic")
	polltest.WaitUntil(t, "the running API to report the change", func() bool {
		return strings.Contains(f.API.ReadLog(t), "ORDER_TOPIC_ARN")
	})
	f.API.Restart(t)
	f.placeOrder(newCashCart())

	for _, topicARN := range []string{f.TopicARN, f.TopicARN + "-other"} {
		f.Set("ORDER_TOPIC_ARN=" + topicARN)
		f.MustRunOrderctl(t, "migrate")
		f.API.Restart(t)
		f.placeOrder(newCashCart())
	}
	require.Equal(t, 2, f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE handler = 'topic'"))
}

func TestMigrate_RejectsCorrectionToKeyOfUnfinishedRotation(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	_, bothKeys, newKey := f.listRotationSettings()
	f.startProcesses(f.API)
	f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	f.restartWithKeys(bothKeys, f.API)
	f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	f.requireSettingRejected(newKey, "orderctl", "migrate", "--correct-identity-key")
}

func TestMigrate_NeverReplacesIdentityKey(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.requireSettingRejected(otherIdentityKey, "orderctl", "migrate")
	withoutKey := harness.Run(t, "orderctl", append(f.Environ(), "ORDER_IDENTITY_KEY="), "migrate")
	require.Zero(t, withoutKey.ExitCode, withoutKey.Stderr)
	f.startProcesses(f.API)
	f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	f.API.Stop(t)

	// A deployment from before the settings were recorded.
	f.Exec(t, "DELETE FROM shard_settings")
	f.requireSettingRejected("ORDER_IDENTITY_KEY=", "orderctl", "migrate")
	f.requireSettingRejected(otherIdentityKey, "orderctl", "migrate")
	f.MustRunOrderctl(t, "migrate")
	f.requireSettingRejected(otherIdentityKey, stack.API)

	// A wrong key was recorded. Only a key that decrypts the stored numbers can replace it.
	f.Exec(t, "UPDATE shard_settings SET value = 'wrong' WHERE name = 'ORDER_IDENTITY_KEY'")
	f.requireSettingRejected(otherIdentityKey, "orderctl", "migrate", "--correct-identity-key")
	f.MustRunOrderctl(t, "migrate", "--correct-identity-key")
	f.startProcesses(f.API)
}
