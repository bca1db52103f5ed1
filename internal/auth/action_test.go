package auth

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/internal/order"
)

func TestIsAllowed_ChecksServiceMethodPathAndRole(t *testing.T) {
	t.Parallel()
	for action, expected := range map[Action][]order.Role{
		{OrderAPI, "POST", "/v1/orders"}:                   {checkout},
		{OrderAPI, "GET", "/v1/orders/:number"}:            {checkout, customer, shop, delivery, reader, support},
		{InternalAPI, "GET", "/v1/orders/:number"}:         {customer, shop, reader, support},
		{Processor, "GET", "/v1/overview"}:                 {reader, support},
		{InternalAPI, "POST", "/v1/orders"}:                nil,
		{OrderAPI, "DELETE", "/v1/orders/:number"}:         nil,
		{OrderAPI, "POST", "/v1/orders/:number/new-route"}: nil,
		{}: nil,
	} {
		var allowed []order.Role
		for _, role := range append([]order.Role{"", "admin", order.RoleSystem}, order.Roles...) {
			if IsAllowed(role, action) {
				allowed = append(allowed, role)
			}
		}
		require.ElementsMatch(t, expected, allowed, "%v", action)
	}
}

func TestAllowedRoles_LimitsReaderAndDelivery(t *testing.T) {
	t.Parallel()
	var deliveryPaths []string
	for action, roles := range allowedRoles {
		require.Subset(t, order.Roles, roles, "%v", action)
		require.False(t, IsAllowed(reader, action) && action.Method != http.MethodGet, "reader may write: %v", action)
		if IsAllowed(delivery, action) {
			deliveryPaths = append(deliveryPaths, action.Path)
		}
	}
	require.ElementsMatch(t, []string{
		"/v1/orders/:number", "/v1/orders/:number/dispatch", "/v1/orders/:number/complete",
		"/v1/orders/:number/fail-delivery",
	}, deliveryPaths)
}

func TestAllowedRoles_MatchesOpenAPIFiles(t *testing.T) {
	t.Parallel()
	expected := []Action{{Processor, "GET", "/v1/overview"}} // The processor has no OpenAPI file.
	toEchoPath := strings.NewReplacer("{", ":", "}", "")
	for _, service := range []Service{OrderAPI, InternalAPI} {
		spec, err := openapi.LoadSpec(t.Context(), string(service)+".yaml")
		require.NoError(t, err)
		for path, item := range spec.Paths.Map() {
			for method := range item.Operations() {
				expected = append(expected, Action{service, method, toEchoPath.Replace(path)})
			}
		}
	}
	require.ElementsMatch(t, expected, slices.Collect(maps.Keys(allowedRoles)))
}
