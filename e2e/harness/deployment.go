package harness

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

// Options configures a deployment. The zero value has two shards, one process of each service, and no topic.
type Options struct {
	Shards, APIs, Processors int
	Topic                    bool
	// AllowsRecoveredPanics prevents a recovered and logged panic from failing the test.
	AllowsRecoveredPanics bool
	// Settings are NAME=value pairs for orderctl and for every process that reads them.
	Settings []string
	// Servers is a private stack that was started with ServersOnly. If it is set, its shards, MongoDB, queue and topic
	// are used instead of new ones on the shared servers.
	Servers *stack.Stack
}

// Deployment is the services and a sandbox on migrated databases. It is torn down when the test ends.
type Deployment struct {
	APIs, Processors []*Process
	// API is APIs[0], and Processor is Processors[0].
	API, InternalAPI, Processor, Sandbox *Process

	// Client calls API, InternalAPI and Processor.
	*client.Client
	// Providers reads the sandbox's ledger and sets its faults.
	Providers *sandbox.Client

	// These fields access the servers directly, and bypass any proxy that is later set for the processes.
	DSNs               []string
	Shards             []*sql.DB
	Documents          *mongo.Collection
	SQS                *sqs.Client
	SNS                *sns.Client
	QueueURL, TopicARN string

	dir       string
	nextPort  int
	settings  []string
	processes []*Process

	allowsRecoveredPanics bool
}

// Start creates a deployment with New and starts all of its processes.
func Start(t testing.TB, options Options) *Deployment {
	t.Helper()
	d := New(t, options)
	d.StartAll(t)
	return d
}

// New creates and migrates a deployment without starting a process. All addresses are already allocated, so a test can
// put a proxy in front of any of them and Set its address on the deployment or on one process.
func New(t testing.TB, options Options) *Deployment {
	t.Helper()
	base, release, err := stack.ReservePorts(t.Context())
	require.NoError(t, err)
	t.Cleanup(release)
	d := &Deployment{dir: t.TempDir(), nextPort: base, settings: stack.GenerateSecrets()}
	d.allowsRecoveredPanics = options.AllowsRecoveredPanics
	d.provisionResources(t, options)
	t.Cleanup(func() { d.tearDown(t) })

	d.Sandbox = d.addProcess(stack.Sandbox, orderctl, "ORDER_SANDBOX_LISTEN", "sandbox")
	for i := range max(1, options.APIs) {
		d.APIs = append(d.APIs, d.addProcess(fmt.Sprint("api-", i), stack.API, "ORDER_API_LISTEN"))
	}
	for i := range max(1, options.Processors) {
		d.Processors = append(d.Processors,
			d.addProcess(fmt.Sprint("processor-", i), stack.Processor, "ORDER_PROCESSOR_LISTEN"))
	}
	d.InternalAPI = d.addProcess("internal-api", stack.InternalAPI, "ORDER_INTERNAL_API_LISTEN")
	d.API, d.Processor, d.Providers = d.APIs[0], d.Processors[0], sandbox.NewClient(d.Sandbox.URL)

	d.Set("ORDER_STACK_DIR="+d.dir+"/no-stack", "ORDER_SANDBOX_DIR="+d.dir+"/ledger",
		"ORDER_SANDBOX_URL="+d.Sandbox.URL,
		"ORDER_API_URL="+d.API.URL, "ORDER_INTERNAL_API_URL="+d.InternalAPI.URL, "ORDER_PROCESSOR_URL="+d.Processor.URL,
		"ORDER_RATE_LIMIT=0", "GORACE=atexit_sleep_ms=0")
	d.Set(GetProviderSettings(d.Sandbox.URL)...)
	d.Set(options.Settings...)
	d.Client = d.NewClient(t, d.API)
	d.MustRunOrderctl(t, "migrate")
	return d
}

// GetProviderSettings returns the NAME=value pairs that point every provider at url, which is a sandbox or its proxy.
func GetProviderSettings(url string) []string {
	return []string{
		"ORDER_PAYMENTS_URL=" + url, "ORDER_BENEFITS_URL=" + url, "ORDER_RECEIPTS_URL=" + url,
		"ORDER_DELIVERY_URL=" + url, "ORDER_NOTIFICATIONS_URL=" + url + sandbox.NotificationsPath,
	}
}

// Set adds NAME=value pairs for orderctl, and for every process that reads them, from its next start.
func (d *Deployment) Set(pairs ...string) { d.settings = append(d.settings, pairs...) }

// GetSetting returns the value of the deployment's environment variable name, or "" if it is not set.
func (d *Deployment) GetSetting(name string) string { return env.ToMap(d.settings)[name] }

// Environ returns a copy of the deployment's NAME=value pairs. A later pair overrides an earlier one.
func (d *Deployment) Environ() []string { return slices.Clone(d.settings) }

// AllocateAddress returns an unused loopback address from the deployment's reserved port range.
func (d *Deployment) AllocateAddress() string {
	d.nextPort++
	return "127.0.0.1:" + strconv.Itoa(d.nextPort-1)
}

// StartAll starts every process that is not running.
func (d *Deployment) StartAll(t testing.TB) {
	t.Helper()
	StartEach(t, d.processes...)
}

// NewClient returns a client that sends its commands to api. It is closed when the test ends.
func (d *Deployment) NewClient(t testing.TB, api *Process) *client.Client {
	t.Helper()
	cfg, err := config.Load[client.Config](d.settings)
	require.NoError(t, err)
	cfg.APIURL = config.URL(api.URL)
	c := client.New(cfg)
	t.Cleanup(c.Close)
	return c
}

// provisionResources creates the databases, the queue and the topic, or takes them from options.Servers, and opens the
// direct clients.
func (d *Deployment) provisionResources(t testing.TB, options Options) {
	t.Helper()
	var mongoURI string
	if s := options.Servers; s != nil {
		d.DSNs = s.ListShardDSNs()
		d.QueueURL, mongoURI = s.GetSetting("ORDER_QUEUE_URL"), s.GetSetting("ORDER_MONGO_URI")
		if options.Topic {
			d.TopicARN = s.GetSetting("ORDER_TOPIC_ARN")
		}
		for _, pair := range s.ListSettings() {
			if strings.HasPrefix(pair, "AWS_") {
				d.Set(pair)
			}
		}
		d.openClients(t, mongoURI, stacktest.GetStackAWSConfig(s))
	} else {
		shards, err := strconv.Atoi(cmp.Or(os.Getenv("ORDER_E2E_SHARDS"), "2"))
		require.NoError(t, err, "ORDER_E2E_SHARDS")
		d.DSNs = stacktest.CreateShards(t, cmp.Or(options.Shards, shards))
		d.QueueURL, mongoURI = stacktest.CreateQueue(t), createMongoDatabase(t)
		if options.Topic {
			d.TopicARN = stacktest.CreateTopic(t)
		}
		d.Set(stacktest.GetAWSEnviron(t)...)
		d.openClients(t, mongoURI, stacktest.GetAWSConfig(t))
	}
	d.Set("ORDER_SHARDS="+strings.Join(d.DSNs, ","), "ORDER_MONGO_URI="+mongoURI, "ORDER_QUEUE_URL="+d.QueueURL,
		"ORDER_TOPIC_ARN="+d.TopicARN)
}
