package stack

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/jumun/jumun/localstack"
)

// databaseName is the name of the MySQL schema, the MySQL user and the MongoDB database.
const databaseName = "jumun"

// notificationsPath follows the sandbox's address in ORDER_NOTIFICATIONS_URL.
const notificationsPath = "/v1/notifications"

// GetDSN returns the DSN of the stack's database on the mysqld at port.
func (s *Stack) GetDSN(port int) string {
	return databaseName + ":" + s.secrets[mysqlPasswordVariable] + "@tcp(" + formatAddress(port) + ")/" + databaseName
}

// ListShardDSNs returns the DSN of each shard, in index order.
func (s *Stack) ListShardDSNs() []string {
	dsns := make([]string, s.ShardCount)
	for shardIndex := range dsns {
		dsns[shardIndex] = s.GetDSN(s.PortBase + mysqlPortOffset + shardIndex)
	}
	return dsns
}

// ListSettings returns the variables that the stack sets, as sorted NAME=value pairs.
func (s *Stack) ListSettings() []string { return formatEnviron(s.buildSettings()) }

// GetSetting returns the value of one of the stack's variables, or an empty string.
func (s *Stack) GetSetting(name string) string { return s.buildSettings()[name] }

func (s *Stack) buildSettings() map[string]string {
	awsURL := formatURL(s.PortBase + localStackPortOffset)
	sandboxURL := formatURL(s.PortBase + sandboxPortOffset)
	values := map[string]string{
		"ORDER_API_LISTEN":          formatAddress(s.PortBase + apiPortOffset),
		"ORDER_API_URL":             formatURL(s.PortBase + apiPortOffset),
		"ORDER_INTERNAL_API_LISTEN": formatAddress(s.PortBase + internalAPIPortOffset),
		"ORDER_INTERNAL_API_URL":    formatURL(s.PortBase + internalAPIPortOffset),
		"ORDER_PROCESSOR_LISTEN":    formatAddress(s.PortBase + processorPortOffset),
		"ORDER_PROCESSOR_URL":       formatURL(s.PortBase + processorPortOffset),
		"ORDER_SANDBOX_LISTEN":      formatAddress(s.PortBase + sandboxPortOffset),
		"ORDER_SANDBOX_URL":         sandboxURL,
		"ORDER_SANDBOX_DIR":         s.joinPath("data", Sandbox),
		"ORDER_PAYMENTS_URL":        sandboxURL,
		"ORDER_RECEIPTS_URL":        sandboxURL,
		"ORDER_BENEFITS_URL":        sandboxURL,
		"ORDER_DELIVERY_URL":        sandboxURL,
		"ORDER_NOTIFICATIONS_URL":   sandboxURL + notificationsPath,
		"ORDER_SHARDS":              strings.Join(s.ListShardDSNs(), ","),
		"ORDER_MONGO_URI":           "mongodb://" + formatAddress(s.PortBase+mongoPortOffset) + "/" + databaseName,
		"ORDER_QUEUE_URL":           localstack.BuildQueueURL(awsURL, localstack.QueueName),
		"ORDER_EXAMPLE_QUEUE_URL":   localstack.BuildQueueURL(awsURL, localstack.ExampleQueueName),
		"ORDER_TOPIC_ARN":           localstack.TopicARN,
		"ORDER_CLOCK_OFFSET":        (time.Duration(s.ClockOffsetMillis) * time.Millisecond).String(),
		"AWS_ENDPOINT_URL":          awsURL,
		"AWS_REGION":                localstack.Region,
		"AWS_DEFAULT_REGION":        localstack.Region,
		"AWS_ACCESS_KEY_ID":         "test",
		"AWS_SECRET_ACCESS_KEY":     "test",
		"AWS_SESSION_TOKEN":         "",
		"AWS_EC2_METADATA_DISABLED": "true",
		// Disable the user's AWS config files, whose profiles could select another endpoint or account.
		"AWS_CONFIG_FILE":             "/dev/null",
		"AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
	}
	if s.RunsGateway() {
		values["ORDER_GATEWAY_URL"] = formatURL(s.PortBase + gatewayPortOffset)
	}
	if s.NoTopic {
		values["ORDER_TOPIC_ARN"] = ""
	}
	maps.Copy(values, s.secrets)
	delete(values, mysqlPasswordVariable)
	maps.Copy(values, env.ToMap(s.Overrides))
	return values
}

// MergeEnviron returns the stack's settings overridden by callerEnviron, or only callerEnviron if the stack does not
// exist. AWS_ variables come from one source: the stack if the queue is on its LocalStack, and otherwise the caller.
func (s *Stack) MergeEnviron(callerEnviron []string) []string {
	if !s.Exists() {
		return callerEnviron
	}
	values, callerValues := s.buildSettings(), env.ToMap(callerEnviron)
	isAWSVariable := func(name, _ string) bool { return strings.HasPrefix(name, "AWS_") }
	queueURL := callerValues["ORDER_QUEUE_URL"]
	if queueURL == "" || strings.HasPrefix(queueURL, values["AWS_ENDPOINT_URL"]+"/") {
		maps.DeleteFunc(callerValues, isAWSVariable)
	} else {
		maps.DeleteFunc(values, isAWSVariable)
		delete(values, "ORDER_TOPIC_ARN")
	}
	maps.Copy(values, callerValues)
	return formatEnviron(values)
}

// buildServiceEnviron returns the variables of all services: the base environment with ProviderOverrides applied.
func (s *Stack) buildServiceEnviron() []string {
	values := s.buildBaseEnviron()
	maps.Copy(values, env.ToMap(s.ProviderOverrides))
	return formatEnviron(values)
}

// buildBaseEnviron returns the stack's settings over the inherited ORDER_ and Go runtime variables.
// Nothing else is inherited, so that running Up from another shell restarts no process.
func (s *Stack) buildBaseEnviron() map[string]string {
	goRuntimeVariables := []string{"GOCOVERDIR", "GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GORACE"}
	values := env.ToMap(s.InheritedEnviron)
	maps.DeleteFunc(values, func(name, _ string) bool {
		return !strings.HasPrefix(name, "ORDER_") && !slices.Contains(goRuntimeVariables, name)
	})
	maps.Copy(values, s.buildSettings())
	values["ORDER_STACK_DIR"] = s.Dir
	return values
}

// formatEnviron returns values as NAME=value pairs, sorted by name.
func formatEnviron(values map[string]string) []string {
	environ := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		environ = append(environ, name+"="+values[name])
	}
	return environ
}
