package: api
output: components.gen.go
generate: { models: true }
output-options:
  skip-prune: true
  name-normalizer: ToCamelCaseWithInitialisms
compatibility: { always-prefix-enum-values: true }
