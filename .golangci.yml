version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - makezero
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    lll: { line-length: 120, tab-width: 4 }
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB,*rapid.T" }]
        - name: error-return
        - name: exported
          arguments: [disable-stuttering-check]
        - name: file-length-limit
          arguments: [{ max: 400 }]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    depguard:
      rules:
        aggregate:
          files: ["**/internal/order/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/jumun/jumun/internal/order$
            - github.com/jumun/jumun/sharding/ordernum$
          deny:
            - { pkg: github.com/jumun/jumun, desc: the aggregate is the innermost package }
            - { pkg: os, desc: the aggregate does no I/O }
            - { pkg: net, desc: the aggregate does no I/O }
            - { pkg: log, desc: the aggregate does no I/O }
            - { pkg: database, desc: the aggregate does not depend on storage }
            - { pkg: github.com/go-sql-driver, desc: the aggregate does not depend on storage }
            - { pkg: go.mongodb.org, desc: the aggregate does not depend on storage }
            - { pkg: github.com/aws, desc: the aggregate does not depend on the queue }
            - { pkg: github.com/labstack, desc: the aggregate does not depend on HTTP }
        sharding:
          files: ["**/sharding/**", "!$test"]
          deny:
            - { pkg: github.com/jumun/jumun/internal/order, desc: sharding does not depend on an order's content }
            - { pkg: github.com/jumun/jumun/internal/orderstore, desc: the store builds on sharding }
        programs:
          files: ["!$test", "!**/order-api/**", "!**/order-internal-api/**", "!**/order-event-processor/**"]
          deny:
            - { pkg: github.com/jumun/jumun/order-, desc: shared code belongs in internal/ }
        # Each service keeps its packages under an internal/ of its own, so the compiler keeps them apart.
        development-tools:
          files: ["!$test", "!**/cmd/orderctl/**", "!**/internal/dev/**", "!**/e2e/**", "!**/internal/**/*test/**"]
          deny:
            - { pkg: github.com/jumun/jumun/internal/dev, desc: only orderctl and the tests use the development tools }
        wire-types:
          files: ["**/api/**", "!$test"]
          deny:
            - { pkg: github.com/jumun/jumun/internal, desc: wire types are separate from the domain }
        documents:
          files: ["**/internal/readmodel/document/**", "**/internal/orderstore/**", "!$test"]
          deny:
            - { pkg: github.com/jumun/jumun/api, desc: stored types are separate from wire types }
        outbox:
          files: ["**/internal/outbox/**", "!$test"]
          deny:
            - { pkg: github.com/jumun/jumun/internal/orderstore, desc: the order store builds on the outbox }
        saga:
          files: ["**/internal/saga/**", "**/internal/dispatcher/**", "!$test"]
          deny:
            - { pkg: github.com/jumun/jumun/internal/provider/, desc: the saga and the dispatcher are vendor-neutral }

  exclusions:
    rules:
      # The error of a deferred clean-up cannot be returned.
      - linters: [errcheck]
        source: '^\s*defer (os\.Remove(All)?|[\w.]+\.Close)\('

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/jumun/jumun]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
