package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

// flattenJSON returns a "pointer = value" entry for every scalar, object and array length in document.
func flattenJSON(t *testing.T, document jsontext.Value) (entries []string) {
	t.Helper()
	decoder := jsontext.NewDecoder(bytes.NewReader(document))
	for {
		parentKind, tokenCount := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return entries
		}
		require.NoError(t, err)
		pointer := decoder.StackPointer()
		isMemberName := parentKind == '{' && tokenCount%2 == 0
		switch {
		case token.Kind() == '}':
			entries = append(entries, fmt.Sprintf("%s = object", pointer))
		case token.Kind() == ']':
			entries = append(entries, fmt.Sprintf("%s = array of %d", pointer, tokenCount))
		case isMemberName, token.Kind() == '{', token.Kind() == '[':
		case token.Kind() == '"':
			entries = append(entries, fmt.Sprintf("%s = %q", pointer, token.String()))
		default:
			entries = append(entries, fmt.Sprintf("%s = %s", pointer, token.String()))
		}
	}
}

// findChangedFields returns the entries of expected that actual lacks or has with another value.
// Object members that only actual has are ignored.
func findChangedFields(t *testing.T, expected, actual jsontext.Value) []string {
	t.Helper()
	actualEntries := flattenJSON(t, actual)
	return slices.DeleteFunc(flattenJSON(t, expected), func(entry string) bool {
		return slices.Contains(actualEntries, entry)
	})
}

func TestFindChangedFields_AllowsOnlyAddedMembers(t *testing.T) {
	const document = `{"a":1,"b":[{"c":"x"}]}`
	for _, testCase := range []struct {
		name, actual string
		expected     []string
	}{
		{"AddedMembers", `{"b":[{"d":null,"c":"x"}],"a":1,"e":[]}`, []string{}},
		{"ChangedValue", `{"a":1,"b":[{"c":"y"}]}`, []string{`/b/0/c = "x"`}},
		{"ChangedType", `{"a":"1","b":[{"c":"x"}]}`, []string{"/a = 1"}},
		{"RemovedMember", `{"b":[{"c":"x"}]}`, []string{"/a = 1"}},
		{"AddedElement", `{"a":1,"b":[{"c":"x"},2]}`, []string{"/b = array of 1"}},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			changed := findChangedFields(t, jsontext.Value(document), jsontext.Value(testCase.actual))
			require.Equal(t, testCase.expected, changed)
		})
	}
}
