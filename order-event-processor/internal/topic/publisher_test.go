package topic

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

// compileStrictSchema returns the published event schema, changed to reject the fields that it does not describe.
func compileStrictSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	const file = "order-event.schema.json"
	content, err := api.Files.ReadFile(file)
	require.NoError(t, err)
	content = bytes.ReplaceAll(content, []byte(`"properties":`), []byte(`"additionalProperties": false, "properties":`))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource(file, document))
	schema, err := compiler.Compile(file)
	require.NoError(t, err)
	return schema
}

func TestBuildEntry_MatchesSchemaForEveryPublishedType(t *testing.T) {
	t.Parallel()
	schema := compileStrictSchema(t)
	publishedTypes := slices.DeleteFunc(order.ListEventTypes(), func(e order.EventType) bool {
		return !e.IsPublished()
	})
	var documentedTypes []order.EventType
	for _, example := range schema.Properties["type"].Examples {
		documentedTypes = append(documentedTypes, order.EventType(example.(string)))
	}
	require.ElementsMatch(t, publishedTypes, documentedTypes)

	for _, eventType := range publishedTypes {
		o := readmodeltest.AppendEvent(readmodeltest.NewOrder(1), eventType)
		entry := outbox.Entry{EventRef: order.EventRef{Number: o.Number, Version: o.Version}}
		published, err := buildEntry("0", orderstore.Job{Entry: entry, Order: o})
		require.NoError(t, err)
		require.Contains(t, *published.Message, `"type":"`+string(eventType)+`"`)
		message, err := jsonschema.UnmarshalJSON(strings.NewReader(*published.Message))
		require.NoError(t, err)
		require.NoError(t, schema.Validate(message), *published.Message)
	}
}
