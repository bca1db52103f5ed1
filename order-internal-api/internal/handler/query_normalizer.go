package handler

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"
	"github.com/samber/lo"
)

// queryNormalizer holds the query parameters of one operation by name. It rewrites a query to the strict form that the
// generated binder accepts, so that callers may send empty values, repeated parameters and lists with spaces.
type queryNormalizer map[string]*openapi3.Parameter

// NewQueryNormalizers returns, by operation id, the middleware that validates and normalizes the query of each
// operation of spec that has the tag Orders.
func NewQueryNormalizers(spec *openapi3.T) map[string][]echo.MiddlewareFunc {
	middlewares := map[string][]echo.MiddlewareFunc{}
	for _, path := range spec.Paths.Map() {
		for _, operation := range path.Operations() {
			if slices.Contains(operation.Tags, "Orders") {
				middlewares[operation.OperationID] = []echo.MiddlewareFunc{newQueryNormalizer(operation).wrapHandler}
			}
		}
	}
	return middlewares
}

func newQueryNormalizer(operation *openapi3.Operation) queryNormalizer {
	normalizer := queryNormalizer{}
	for _, parameter := range operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInQuery {
			normalizer[parameter.Value.Name] = parameter.Value
		}
	}
	return normalizer
}

func (n queryNormalizer) wrapHandler(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		query, err := n.normalizeQuery(c.QueryString())
		if err != nil {
			return err
		}
		c.Request().URL.RawQuery = query.Encode()
		return next(c)
	}
}

// normalizeQuery returns one value for each parameter of rawQuery that is not empty. It rejects an unknown parameter,
// because a misspelled filter would otherwise list too many orders.
func (n queryNormalizer) normalizeQuery(rawQuery string) (url.Values, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, malformedErrorf("the query cannot be parsed: %v", err)
	}
	for name := range query {
		if n[name] == nil {
			knownNames := slices.Sorted(maps.Keys(n))
			return nil, malformedErrorf("%.40q is not among this route's parameters: %v", name, knownNames)
		}
	}
	normalized := url.Values{}
	for name, parameter := range n {
		value, err := normalizeValues(name, parameter.Schema.Value, query[name])
		switch {
		case err != nil:
			return nil, err
		case value != "":
			normalized.Set(name, value)
		case parameter.Required:
			return nil, malformedErrorf("the parameter %s is required", name)
		}
	}
	return normalized, nil
}

// normalizeValues merges the values of the parameter name. The items of an array may be separated by commas or spaces.
// Any other parameter may be repeated only with the same value.
func normalizeValues(name string, schema *openapi3.Schema, values []string) (string, error) {
	if schema.Type.Is(openapi3.TypeArray) {
		isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
		return strings.Join(strings.FieldsFunc(strings.Join(values, ","), isSeparator), ","), nil
	}
	var merged string
	for _, value := range values {
		value = strings.TrimSpace(value)
		if merged == "" {
			merged = value
		} else if value != "" && value != merged {
			return "", malformedErrorf("%s is given twice, with different values", name)
		}
	}
	if schema.MaxLength != nil && uint64(len([]rune(merged))) > *schema.MaxLength {
		return "", malformedErrorf("%s must be at most %d characters", name, *schema.MaxLength)
	}
	if merged != "" && schema.Type.Is(openapi3.TypeInteger) {
		return merged, validateInteger(name, schema, merged)
	}
	return merged, nil
}

// validateInteger checks text against the minimum and the maximum of schema, which default to those of int32.
func validateInteger(name string, schema *openapi3.Schema, text string) error {
	minimum, maximum := int(lo.FromPtrOr(schema.Min, math.MinInt32)), int(lo.FromPtrOr(schema.Max, math.MaxInt32))
	value, err := strconv.Atoi(text)
	if err != nil || value < minimum || value > maximum {
		return malformedErrorf("%s must be a whole number from %d to %d", name, minimum, maximum)
	}
	return nil
}
