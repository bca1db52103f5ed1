package stack

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
)

// The names of the stack's processes. GetMySQLName returns those of the shards.
const (
	API         = "order-api"
	InternalAPI = "order-internal-api"
	Processor   = "order-event-processor"
	Sandbox     = "sandbox"
	Gateway     = "gateway"
	MongoDB     = "mongodb"
	LocalStack  = "localstack"
)

var listenVariables = map[string]string{
	API:         "ORDER_API_LISTEN",
	InternalAPI: "ORDER_INTERNAL_API_LISTEN",
	Processor:   "ORDER_PROCESSOR_LISTEN",
}

func (s *Stack) describeServices() []process {
	if s.ServersOnly {
		return nil
	}
	var services []process
	for i, program := range []string{API, InternalAPI, Processor} {
		profilerSetting := "ORDER_PROFILE_LISTEN=" + formatAddress(s.PortBase+profilerPortOffset+i)
		services = append(services, s.describeService(program, s.PortBase+apiPortOffset+i, profilerSetting))
	}
	return services
}

func (s *Stack) describeProviders() []process {
	if s.ServersOnly {
		return nil
	}
	port := s.PortBase + sandboxPortOffset
	return []process{{
		name: Sandbox, port: port, hashesExecutable: true,
		path: filepath.Join(s.BinDir, "orderctl"), args: []string{"sandbox"}, env: s.buildSandboxEnviron(),
		checkReady: newHTTPCheck(formatURL(port) + "/healthz"),
	}}
}

func (s *Stack) describeService(program string, port int, profilerSetting string) process {
	environ := append(s.buildServiceEnviron(), listenVariables[program]+"="+formatAddress(port), profilerSetting)
	return process{
		name: program, port: port, hashesExecutable: true,
		path:       filepath.Join(s.BinDir, program),
		env:        FilterEnviron(program, environ),
		checkReady: newHTTPCheck(formatURL(port) + "/readyz"),
	}
}

// NewOrderctlCommand returns an unstarted orderctl command that has the settings of all the stack's services.
func (s *Stack) NewOrderctlCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.BinDir, "orderctl"), args...)
	cmd.Env = s.buildServiceEnviron()
	return cmd
}

// newHTTPCheck returns a readiness check that succeeds if GET url returns status 200.
func newHTTPCheck(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := fetchBody(ctx, url)
		return err
	}
}

// fetchBody sends GET url and returns the first 4 KiB of the response body. A status other than 200 is an error.
func fetchBody(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	return sendRequest(request)
}

// sendRequest sends request on a new connection, and returns the same results as fetchBody.
func sendRequest(request *http.Request) (string, error) {
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 4096))
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s returned %s: %s", request.Method, request.URL, response.Status, body)
	}
	return string(body), err
}
