package: client
output: order_internal_api.gen.go
generate: { models: true, client: true }
import-mapping:
  ./components.yaml: github.com/jumun/jumun/api
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  exclude-tags: [Console]
  user-templates:
    client.tmpl: codegen/methods.tmpl
    client-with-responses.tmpl: "{{print}}\n" # Empty: methods.tmpl decodes the responses.
    param-types.tmpl: "{{print}}\n" # Empty: methods.tmpl declares the query types.
    request-bodies.tmpl: "{{print}}\n" # Empty: methods.tmpl uses the schemas' own names.
