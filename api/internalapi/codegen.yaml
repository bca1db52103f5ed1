package: internalapi
output: internalapi.gen.go
generate: { models: true, echo-server: true }
import-mapping:
  ./components.yaml: github.com/jumun/jumun/api
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
