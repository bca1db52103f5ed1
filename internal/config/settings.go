// Package config declares every environment variable that the programs read.
package config

import (
	"log/slog"
	"time"
	_ "time/tzdata" // The business time zone must load in images that have no zone files.
)

// API holds the settings of order-api.
type API struct {
	ListenAddress string `env:"ORDER_API_LISTEN" envDefault:"127.0.0.1:8080"`
	Process
	Store
	Queue
	Access
	ContactMasking
	Identity
	Payments ProviderAddress `envPrefix:"ORDER_PAYMENTS_"`
	Benefits ProviderAddress `envPrefix:"ORDER_BENEFITS_"`
	Receipts ProviderAddress `envPrefix:"ORDER_RECEIPTS_"`
}

// InternalAPI holds the settings of order-internal-api.
type InternalAPI struct {
	ListenAddress string `env:"ORDER_INTERNAL_API_LISTEN" envDefault:"127.0.0.1:8081"`
	Process
	Clock
	ReadModel
	Access
	ContactMasking
	Payments Provider `envPrefix:"ORDER_PAYMENTS_"`
	Delivery Provider `envPrefix:"ORDER_DELIVERY_"`
	// The console sends its commands to order-api and takes its overview from a processor.
	APIURL       URL `env:"ORDER_API_URL"`
	ProcessorURL URL `env:"ORDER_PROCESSOR_URL"`
}

// Processor holds the settings of order-event-processor.
type Processor struct {
	ListenAddress string `env:"ORDER_PROCESSOR_LISTEN" envDefault:"127.0.0.1:8082"`
	Process
	Store
	Queue
	ReadModel
	Identity
	Tokens
	Gateway
	Benefits      Provider `envPrefix:"ORDER_BENEFITS_"`
	Receipts      Provider `envPrefix:"ORDER_RECEIPTS_"`
	Notifications Provider `envPrefix:"ORDER_NOTIFICATIONS_"`
	// ProviderTimeout bounds one request to the benefits system or the notification receiver.
	ProviderTimeout PositiveDuration `env:"ORDER_PROVIDER_TIMEOUT" envDefault:"5s"`
	// ReceiptCheckInterval is how often the provider's list is searched for receipts that failed after acceptance.
	ReceiptCheckInterval PositiveDuration `env:"ORDER_RECEIPT_CHECK_EVERY" envDefault:"1h"`
}

// Sandbox holds the settings of the simulated providers. They accept the keys that the services send.
type Sandbox struct {
	ListenAddress string   `env:"ORDER_SANDBOX_LISTEN" envDefault:"127.0.0.1:8083"`
	Dir           string   `env:"ORDER_SANDBOX_DIR,notEmpty"`
	Payments      Provider `envPrefix:"ORDER_PAYMENTS_"`
	Benefits      Provider `envPrefix:"ORDER_BENEFITS_"`
	Receipts      Provider `envPrefix:"ORDER_RECEIPTS_"`
	Notifications Provider `envPrefix:"ORDER_NOTIFICATIONS_"`
	Delivery      Provider `envPrefix:"ORDER_DELIVERY_"`
}

// Process holds the settings that all services share.
type Process struct {
	// LogLevel debug adds a line for every request.
	LogLevel slog.Level `env:"ORDER_LOG_LEVEL" envDefault:"info"`
	// ProfilerAddress serves Go's profiler when set.
	ProfilerAddress string `env:"ORDER_PROFILE_LISTEN"`
}

// GetProcessSettings returns p. Embedding promotes it, so generic code can read the Process of any service's settings.
func (p Process) GetProcessSettings() Process { return p }

// Store holds the shards' DSNs and the settings for writing to them.
type Store struct {
	Shards []string `env:"ORDER_SHARDS,notEmpty"`
	Clock
	Policy
	// TopicARN enables external events. Every writer needs it, because writers insert the topic's outbox entries.
	TopicARN TopicARN `env:"ORDER_TOPIC_ARN"`
	// RepublishDelay is how long an event may stay unhandled before it counts as lost.
	RepublishDelay PositiveDuration `env:"ORDER_REPUBLISH_AFTER" envDefault:"10s"`
	// BatchLimit caps every batch. A value of 1 disables batching, which is the benchmark's baseline.
	BatchLimit PositiveInt `env:"ORDER_BATCH_LIMIT" envDefault:"1000"`
}

// Policy holds the business timeouts and thresholds.
type Policy struct {
	PaymentTimeout     PositiveDuration `env:"ORDER_PAY_WITHIN" envDefault:"10m"`
	AcceptanceTimeout  PositiveDuration `env:"ORDER_ACCEPT_WITHIN" envDefault:"10m"`
	CompletionTimeout  PositiveDuration `env:"ORDER_COMPLETE_WITHIN" envDefault:"24h"`
	CancellationPeriod PositiveDuration `env:"ORDER_CANCEL_WITHIN" envDefault:"720h"`
	// SelfIssueThreshold is the minimum sale amount for which a cash receipt is issued without a request.
	// Zero disables self-issued receipts.
	SelfIssueThreshold uint32 `env:"ORDER_SELF_ISSUE_FROM" envDefault:"100000"`
	// ReceiptsURL is empty if there is no receipt provider, which disables self-issued receipts.
	ReceiptsURL URL `env:"ORDER_RECEIPTS_URL"`
}

// Clock is the business clock. It determines order number dates, timestamps and business timers. Tokens, leases and
// retries use the wall clock.
type Clock struct {
	Zone   *time.Location `env:"ORDER_TIME_ZONE" envDefault:"Asia/Seoul"`
	Offset time.Duration  `env:"ORDER_CLOCK_OFFSET"`
}

// Now returns the business time in UTC, truncated to milliseconds, which is MongoDB's precision.
func (c Clock) Now() time.Time {
	return time.Now().Add(c.Offset).UTC().Truncate(time.Millisecond)
}

// Queue holds the URL of the internal queue. The AWS SDK reads its own variables.
type Queue struct {
	QueueURL QueueURL `env:"ORDER_QUEUE_URL,notEmpty"`
}

// ReadModel holds the MongoDB URI, whose path selects the database.
type ReadModel struct {
	MongoURI Secret `env:"ORDER_MONGO_URI,notEmpty"`
}

// Tokens holds the settings for verifying bearer tokens. Exactly one of JWTSecret and JWKSURL must be set.
type Tokens struct {
	JWTSecret   Secret `env:"ORDER_JWT_SECRET"`
	JWKSURL     URL    `env:"ORDER_JWKS_URL"`
	JWTIssuer   string `env:"ORDER_JWT_ISSUER"`
	JWTAudience string `env:"ORDER_JWT_AUDIENCE"`
}

// Access holds an API's authentication and rate limit settings.
type Access struct {
	Tokens
	// RateLimit is the maximum number of requests per second of each customer and shop. Zero disables the limit.
	RateLimit uint32 `env:"ORDER_RATE_LIMIT" envDefault:"50"`
}

// ContactMasking holds the setting that limits how long a shop sees a customer's contact data.
type ContactMasking struct {
	// ContactMaskDelay is counted from the end of the order.
	ContactMaskDelay time.Duration `env:"ORDER_CONTACT_MASK_DELAY" envDefault:"3h"`
}

// Identity holds the keys for the identity numbers of cash receipts. The first encrypts, and all decrypt.
type Identity struct {
	IdentityKeys Keys `env:"ORDER_IDENTITY_KEY,notEmpty"`
}

// Gateway holds the settings of the payment gateway.
type Gateway struct {
	Payments Provider `envPrefix:"ORDER_PAYMENTS_"`
	// PaymentsTimeout bounds one request for a payment or a receipt. Toss Payments recommends 60 seconds.
	PaymentsTimeout PositiveDuration `env:"ORDER_PAYMENTS_TIMEOUT" envDefault:"60s"`
}

// Provider holds the URL and key of an external system. An empty URL disables the provider.
type Provider struct {
	URL URL    `env:"URL"`
	Key Secret `env:"KEY"`
}

// IsSet reports whether the provider is enabled.
func (p Provider) IsSet() bool { return p.URL != "" }

// ProviderAddress is a Provider without its key, for a service that only checks whether the provider is enabled.
type ProviderAddress struct {
	URL URL `env:"URL"`
}

// IsSet reports whether the provider is enabled.
func (p ProviderAddress) IsSet() bool { return p.URL != "" }
