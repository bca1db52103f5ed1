package main

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/examples"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
)

func TestUp_RejectsInvalidProviderOverrides(t *testing.T) {
	for name, value := range map[string]string{
		"ORDER_PAYMENTS_URL":      "user:canary@127.0.0.1:1",
		"ORDER_BENEFITS_KEY":      "",
		"ORDER_NOTIFICATIONS_KEY": "canary",
	} {
		t.Run(name, func(t *testing.T) {
			stackDirectory := filepath.Join(t.TempDir(), "stack")
			t.Setenv("ORDER_STACK_DIR", stackDirectory)
			t.Setenv(name, value)
			var exitErr exitError
			require.ErrorAs(t, run(t.Context(), []string{"up"}, Printer{io.Discard}), &exitErr)
			require.Equal(t, exitUsage, exitErr.code)
			require.ErrorContains(t, exitErr, name)
			require.NotContains(t, exitErr.Error(), "canary")
			require.NoDirExists(t, stackDirectory)
		})
	}
}

func TestUp_UsesProviderOverridesForOneStart(t *testing.T) {
	t.Parallel()
	const userSecret = "test_sk_user_canary"
	receivedSecrets := make(chan string, 1)
	receiptProvider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret, _, _ := r.BasicAuth()
		select {
		case receivedSecrets <- secret:
		default:
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(receiptProvider.Close)
	s := stacktest.NewPrivateStack(t)
	s.BinDir = buildPrograms(t)

	runOrderctl(t, s, nil, "up", "--shards=1", "--port-base="+strconv.Itoa(s.PortBase))
	startedStack, err := stack.Open(s.Dir)
	require.NoError(t, err)
	exports, sandboxPID := startedStack.ListExports(), s.GetPID(stack.Sandbox)

	overrides := []string{"ORDER_RECEIPTS_URL=" + receiptProvider.URL, "ORDER_RECEIPTS_KEY=" + userSecret}
	output := runOrderctl(t, s, append(startedStack.ListExports(), overrides...), "up")
	require.Contains(t, output, "for this start only: ORDER_RECEIPTS_KEY, ORDER_RECEIPTS_URL.")
	require.NotContains(t, output, "differs from the stack's value")
	require.Equal(t, sandboxPID, s.GetPID(stack.Sandbox), "the sandbox's environment must not change")

	completeExampleOrder(t, startedStack)
	select {
	case secret := <-receivedSecrets:
		require.Equal(t, userSecret, secret)
	case <-time.After(time.Minute):
		require.Fail(t, "no request reached ORDER_RECEIPTS_URL")
	}
	require.Contains(t, runOrderctl(t, s, nil, "tour"), "The tour is skipped: ORDER_RECEIPTS_URL")
	output += runOrderctl(t, s, overrides, "env")
	require.Contains(t, output, "The services run with overrides for ORDER_RECEIPTS_KEY")
	require.NotContains(t, output, userSecret)
	requireNotStored(t, s, userSecret)

	require.Contains(t, runOrderctl(t, s, exports, "up"), "Reset to the sandbox's values: ORDER_RECEIPTS_KEY")
	require.Contains(t, runOrderctl(t, s, nil, "tour"), "has a cash receipt")
}

// buildPrograms builds orderctl and the three services, and returns their directory.
func buildPrograms(t *testing.T) string {
	t.Helper()
	outputDirectory := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", outputDirectory,
		"./cmd/orderctl", "./"+stack.API, "./"+stack.InternalAPI, "./"+stack.Processor)
	build.Dir = stacktest.FindModuleRoot(t)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return outputDirectory
}

// runOrderctl runs orderctl on s with environ in place of any inherited ORDER_ variable, and returns its output.
func runOrderctl(t *testing.T, s *stack.Stack, environ []string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), filepath.Join(s.BinDir, "orderctl"), args...)
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "ORDER_") {
			command.Env = append(command.Env, pair)
		}
	}
	command.Env = append(append(command.Env, environ...), "ORDER_STACK_DIR="+s.Dir)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// completeExampleOrder places and completes the example order, which requests a cash receipt.
func completeExampleOrder(t *testing.T, s *stack.Stack) {
	t.Helper()
	config, err := config.Load[client.Config](s.ListSettings())
	require.NoError(t, err)
	services := client.New(config)
	defer services.Close()
	var details orderapi.CreateOrderRequest
	require.NoError(t, json.Unmarshal(examples.OrderJSON, &details))
	placed, err := services.As(order.RoleCheckout, "test").PlaceOrder(t.Context(), "idempotency-key-1", details)
	require.NoError(t, err)
	shop, rider := services.As(order.RoleShop, details.Shop.ID), services.As(order.RoleDelivery, "test")
	_, err = shop.AcceptOrder(t.Context(), placed.Number, 0)
	require.NoError(t, err)
	_, err = shop.MarkReady(t.Context(), placed.Number)
	require.NoError(t, err)
	_, err = rider.DispatchOrder(t.Context(), placed.Number)
	require.NoError(t, err)
	_, err = rider.CompleteOrder(t.Context(), placed.Number)
	require.NoError(t, err)
}

// requireNotStored fails if secret is in the state file, logs, run directory or sandbox journal of s.
func requireNotStored(t *testing.T, s *stack.Stack, secret string) {
	t.Helper()
	files := os.DirFS(s.Dir)
	for _, pattern := range []string{"stack.json", "logs/*", "run/*", "data/sandbox/*"} {
		paths, err := fs.Glob(files, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			info, err := fs.Stat(files, path)
			require.NoError(t, err)
			if !info.Mode().IsRegular() {
				continue
			}
			content, err := fs.ReadFile(files, path)
			require.NoError(t, err)
			require.NotContains(t, string(content), secret, path)
		}
	}
}
