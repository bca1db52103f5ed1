// Package generator writes the upgrade fixture. It compiles only against release 2d678cb:
// run it with scripts/make-upgrade-fixture.sh.
package generator

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/provider/toss"
)

var outputDirectory = flag.String("output-directory", "", "the directory that receives the fixture")

// The orders of listedShopID have no pending work, so the pages of its list are recorded.
const (
	listedShopID   = "s-1"
	changingShopID = "s-2"
)

// businessStartTime is noon in Seoul. It is long past, so the loader can tell business times from wall-clock times.
var businessStartTime = time.Date(2025, time.March, 14, 3, 0, 0, 0, time.UTC)

// fixedSettings are the test secrets on which the stored data depends.
var fixedSettings = []string{
	"ORDER_IDENTITY_KEY=dXBncmFkZS1maXh0dXJlLWlkZW50aXR5LWtleS0wMDE=",
	"ORDER_PAYMENTS_KEY=test_sk_upgrade_fixture_payments",
	"ORDER_RECEIPTS_KEY=test_sk_upgrade_fixture_receipts",
}

// manifest is the content of manifest.json. Both times are those at which the processor had stopped.
type manifest struct {
	WallClockTime time.Time    `json:"wall_clock_time"`
	BusinessTime  time.Time    `json:"business_time"`
	Settings      []string     `json:"settings"`
	Orders        []namedOrder `json:"orders"`
}

type namedOrder struct {
	Name       string `json:"name"`
	Number     string `json:"number"`
	PaymentKey string `json:"payment_key,omitzero"`
}

// generator holds a deployment of the release, and the orders and keyed requests that were sent to it.
type generator struct {
	*harness.Deployment
	t             *testing.T
	proxy         *faultProxy
	checkoutToken string
	supportToken  string
	shopID        string
	orders        []namedOrder
	keyedRequests []keyedRequest
}

func TestMain(m *testing.M) { harness.Main(m) }

func TestGenerator_WritesFixture(t *testing.T) {
	require.NotEmpty(t, *outputDirectory, "-output-directory is required")
	startTime := time.Now()
	clockOffset := businessStartTime.Sub(startTime)
	deployment := harness.New(t, harness.Options{Shards: 2, Topic: true, Settings: fixedSettings})
	g := &generator{Deployment: deployment, t: t, proxy: &faultProxy{}, shopID: changingShopID}
	g.checkoutToken = strings.TrimSpace(g.MustOrderctl(t, "token", "checkout"))
	g.supportToken = strings.TrimSpace(g.MustOrderctl(t, "token", "support"))
	g.Set("ORDER_CLOCK_OFFSET="+clockOffset.String(), "ORDER_PROVIDER_TIMEOUT=15s", "ORDER_RECEIPT_CHECK_EVERY=500ms")
	g.Processor.Set(harness.ProvidersAt(harness.Intercept(t, g.Sandbox.URL, g.proxy.handleRequest))...)
	harness.StartEach(t, g.Sandbox, g.API, g.InternalAPI)

	g.createParkedProjection()
	g.shopID = listedShopID
	g.createOrdersInEveryStatus()
	g.createRefunds()
	g.createReceipts()
	g.shopID = changingShopID
	g.createParkedProviderRequests()
	g.prepareQueuedWork()
	g.createPendingProviderRequests()
	g.createLostMessages()
	g.createQueuedMessages()

	stopTime := time.Now()
	require.Equal(t, startTime.In(toss.Seoul).Day(), stopTime.In(toss.Seoul).Day(), "the date changed: run it again")
	g.dumpResponses()
	g.dumpShards()
	g.dumpMongoDB()
	g.dumpJournal()
	writeJSONLines(g, "queue.jsonl", g.drainQueue())
	writeJSONLines(g, "keyed_requests.jsonl", g.keyedRequests)
	content, err := json.Marshal(manifest{
		WallClockTime: stopTime.UTC(), BusinessTime: stopTime.Add(clockOffset).UTC(),
		Settings: fixedSettings, Orders: g.orders,
	}, jsontext.WithIndent("  "))
	require.NoError(t, err)
	g.writeFile("manifest.json", string(content)+"\n")
}

func (g *generator) writeFile(name, content string) {
	require.NoError(g.t, os.WriteFile(filepath.Join(*outputDirectory, name), []byte(content), 0o644))
}

func writeJSONLines[Record any](g *generator, name string, records []Record) {
	var content []byte
	for _, record := range records {
		line, err := json.Marshal(record)
		require.NoError(g.t, err)
		content = append(append(content, line...), '\n')
	}
	g.writeFile(name, string(content))
}
