package stack

import (
	"maps"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"github.com/jumun/jumun/internal/config"
)

// migrateProcess is the name of the process that runs `orderctl migrate`.
const migrateProcess = "migrate"

// variablesByProcess lists the ORDER_ variables that each process reads. The servers read none.
var variablesByProcess = map[string][]string{
	API:         config.ListVariables[config.API](),
	InternalAPI: config.ListVariables[config.InternalAPI](),
	Processor:   config.ListVariables[config.Processor](),
	Sandbox:     config.ListVariables[config.Sandbox](),
	Gateway:     {"ORDER_API_URL", "ORDER_INTERNAL_API_URL", gatewayOriginsVariable, gatewayRateLimitVariable},
	migrateProcess: slices.Concat(config.ListVariables[config.Store](), config.ListVariables[config.ReadModel](),
		config.ListVariables[config.Identity]()),
}

// FilterEnviron returns the NAME=value pairs of environ, sorted, without the settings that the named process does not
// read, so that it holds no other process's secret. Only a process that uses the queue keeps the AWS_ variables.
// Variables that are not settings, such as the Go runtime's, are kept. A later pair overrides an earlier one.
func FilterEnviron(processName string, environ []string) []string {
	values, readVariables := env.ToMap(environ), variablesByProcess[processName]
	maps.DeleteFunc(values, func(name, _ string) bool {
		if strings.HasPrefix(name, "AWS_") {
			return !slices.Contains(readVariables, "ORDER_QUEUE_URL")
		}
		isSetting := strings.HasPrefix(name, "ORDER_") || name == mysqlPasswordVariable
		return isSetting && !slices.Contains(readVariables, name)
	})
	return formatEnviron(values)
}
