package openapi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/sharding/ordernum"
)

func TestOrderNumberSchema_MatchesParser(t *testing.T) {
	spec, err := openapi.LoadSpec(t.Context(), "order-api.yaml")
	require.NoError(t, err)
	schema := spec.Components.Schemas["OrderNumber"].Value
	for _, text := range []string{
		"20270104-000012345", "20270104000012345", ordernum.New(99991231, ordernum.MaxSequence).String(),
		"", "20270104-12345", "00270104-000012345", "20270104-0000123456", strings.Repeat("20270104-000012345", 30),
	} {
		_, err := ordernum.Parse(text)
		require.Equal(t, err == nil, schema.VisitJSON(text) == nil, text)
	}
}

func TestPublishedFiles_AreSelfContained(t *testing.T) {
	for _, file := range []string{"order-api.yaml", "order-internal-api.yaml"} {
		spec, err := openapi.LoadSpec(t.Context(), file)
		require.NoError(t, err, file)
		require.NoError(t, spec.Validate(t.Context()), file)
		content, err := api.Files.ReadFile(file)
		require.NoError(t, err)
		require.NotRegexp(t, `x-go-|github\.com/|\$ref: ["']?[^"'#]`, string(content), file)
		for name := range spec.Components.Responses {
			require.NotContains(t, spec.Components.Schemas, name, "generators give both components the same type name")
		}
	}
}
