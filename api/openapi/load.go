// Package openapi parses the OpenAPI files of package api.
package openapi

import (
	"context"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/jumun/jumun/api"
)

// LoadSpec loads one of the OpenAPI files. It returns an error if file has an external reference.
func LoadSpec(ctx context.Context, file string) (*openapi3.T, error) {
	content, err := api.Files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return (&openapi3.Loader{Context: ctx}).LoadFromData(content)
}
