package e2e

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
)

// canarySecret is part of every test credential, so that a leak can be found in the output.
const canarySecret = "Canary7Secret"

func TestCredentials_ReachOnlyServicesThatUseThem(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, harness.Options{Shards: 1})
	for name, p := range map[string]*harness.Process{
		stack.API: d.API, stack.InternalAPI: d.InternalAPI, stack.Processor: d.Processor, stack.Sandbox: d.Sandbox,
	} {
		stacktest.RequireOnlyOwnSecrets(t, name, stacktest.ReadProcessEnviron(t, p.PID()))
	}
}

func TestCredentials_AreRedactedInStartupErrors(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.Options{Shards: 1})
	environ := append(stacktest.GetAWSEnviron(t), "ORDER_API_LISTEN="+d.API.Address,
		"ORDER_PROCESSOR_LISTEN="+d.Processor.Address,
		"ORDER_INTERNAL_API_LISTEN="+d.InternalAPI.Address)
	for _, name := range append(config.ListVariables[config.Processor](), "ORDER_STACK_DIR", "GORACE") {
		if value := d.GetSetting(name); value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	withPassword := func(password string) string {
		return editDSN(t, d.DSNs[0], func(c *mysql.Config) { c.Passwd = password })
	}
	formatMongoURI := func(password string) string {
		return strings.Replace(d.GetSetting("ORDER_MONGO_URI"), "://", "://app:"+password+"@", 1)
	}
	const migrate = "orderctl migrate"
	shardUsers, mongoUsers := []string{stack.API, migrate}, []string{stack.InternalAPI, migrate}

	for _, testCase := range []struct {
		description, name, value string
		commands                 []string
	}{
		{
			"wrong", "ORDER_SHARDS", withPassword(canarySecret),
			[]string{stack.API, stack.Processor, migrate, "orderctl shards list", "orderctl audit"},
		},
		{"with a comma", "ORDER_SHARDS", withPassword(canarySecret + "/x," + canarySecret), shardUsers},
		{"as a URL", "ORDER_SHARDS", "mysql://" + withPassword(canarySecret), shardUsers},
		{
			"without tcp", "ORDER_SHARDS", strings.NewReplacer("tcp(", "", ")", "").Replace(withPassword(canarySecret)),
			shardUsers,
		},
		{"as a parameter", "ORDER_SHARDS", d.DSNs[0] + "?password=" + canarySecret, []string{migrate, stack.API}},
		{
			"with an invalid escape", "ORDER_MONGO_URI", formatMongoURI(canarySecret + "%zz"),
			[]string{stack.InternalAPI, stack.Processor, migrate},
		},
		{"with an at sign", "ORDER_MONGO_URI", formatMongoURI(canarySecret + "@" + canarySecret), mongoUsers},
		{"with a colon", "ORDER_MONGO_URI", formatMongoURI(canarySecret + ":" + canarySecret), mongoUsers},
		{"short", "ORDER_JWT_SECRET", canarySecret, []string{stack.API, stack.InternalAPI}},
		{"not base64", "ORDER_IDENTITY_KEY", canarySecret + "!", []string{stack.API, stack.Processor}},
		{"not base64", "ORDER_NOTIFICATIONS_KEY", "whsec_" + canarySecret + "!", []string{stack.Processor}},
		{
			"without a scheme", "ORDER_PAYMENTS_URL", "app:" + canarySecret + "@" + d.Sandbox.Address,
			[]string{stack.API},
		},
	} {
		for _, command := range testCase.commands {
			words := strings.Fields(command)
			result := harness.Run(t, words[0], slices.Concat(environ, []string{testCase.name + "=" + testCase.value}),
				words[1:]...)
			description := command + ", " + testCase.name + " " + testCase.description
			require.NotZero(t, result.ExitCode, description)
			require.NotContains(t, result.Stdout+result.Stderr, canarySecret, description)
			require.Contains(t, result.Stderr, testCase.name, description)
		}
	}
}

func TestCredentials_AreRedactedInRuntimeErrors(t *testing.T) {
	t.Parallel()
	rejectingServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(rejectingServer.Close)
	withPassword := func(url string) string { return strings.Replace(url, "://", "://app:"+canarySecret+"@", 1) }
	signingKey := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(canarySecret, 2)))

	d := harness.New(t, harness.Options{Shards: 1, APIs: 2, Settings: []string{"ORDER_LOG_LEVEL=debug"}})
	d.Sandbox.Start(t) // It starts with the correct keys.
	d.Set(harness.GetProviderSettings(withPassword(d.Sandbox.URL))...)
	d.Set("ORDER_PAYMENTS_KEY="+canarySecret, "ORDER_BENEFITS_KEY="+canarySecret+"\n"+canarySecret,
		"ORDER_NOTIFICATIONS_KEY=whsec_"+signingKey,
		"ORDER_REPUBLISH_AFTER=1s")
	d.API.Set("AWS_ENDPOINT_URL="+rejectingServer.URL, "AWS_SECRET_ACCESS_KEY="+canarySecret,
		"AWS_SESSION_TOKEN="+canarySecret)
	d.APIs[1].Set("ORDER_JWT_SECRET=", "ORDER_JWKS_URL="+withPassword(rejectingServer.URL), "ORDER_JWT_AUDIENCE=orders")
	d.StartAll(t)

	orders := load.NewGenerator(1, load.Shape{})
	for range 30 {
		keyed := keyedOrder{key: orders.GenerateKey(), details: orders.GenerateMixedOrder()}
		_, err := keyed.sendWithRetry(t.Context(), d.Client)
		require.NoError(t, err)
	}
	polltest.WaitUntil(t, "each provider, SQS and the JWKS server to reject a request", func() bool {
		const query = `SELECT COUNT(DISTINCT handler) FROM outbox
			WHERE last_error <> '' AND handler IN ('payments', 'benefits', 'notifications')`
		return d.CountRows(t, query) == 3 &&
			strings.Contains(d.API.ReadLog(t), "StatusCode: 403") && strings.Contains(d.APIs[1].ReadLog(t), "403")
	})
	observed := d.ReadLogs(t) +
		queryValue[string](t, d.Shards[0], "SELECT GROUP_CONCAT(DISTINCT last_error) FROM outbox")
	for line := range strings.Lines(observed) {
		for _, secret := range []string{
			canarySecret, signingKey, d.GetSetting("ORDER_JWT_SECRET"), d.GetSetting("ORDER_IDENTITY_KEY"),
		} {
			require.NotContains(t, line, secret)
		}
	}
}
