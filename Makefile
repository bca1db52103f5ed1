PROGRAMS  := ./order-api ./order-internal-api ./order-event-processor ./cmd/orderctl
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS    = -X github.com/jumun/jumun/internal/version.Version=$(VERSION)

CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jumun/tools
export PATH := $(TOOLS)/bin:$(PATH)

export ORDER_TEST_STACK_DIR ?= .stack-test
TEST_ORDERCTL := ORDER_STACK_DIR="$(ORDER_TEST_STACK_DIR)" bin/orderctl

.PHONY: help up down build test soak bench test-servers lint tools lock dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

# Docker Compose is the fallback if no conda client is installed.
ifeq ($(if $(CONDA),,$(shell command -v docker)),)
up: build ## Start the local stack and run one order through its lifecycle
	@bin/orderctl up
	@bin/orderctl tour

down: bin/orderctl ## Stop the local stack and keep its data
	@bin/orderctl down
else
up:
	docker compose up --build --detach --wait
	docker compose run --rm orderctl tour

down:
	docker compose down
endif

build: ## Build the three services and orderctl into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS)

bin/orderctl:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/orderctl

# The fault tests run after the others. Beside them, their services get less CPU than their load needs on two cores.
GO_TEST := go test -race -count=1 -timeout=30m
test: lint ## Lint, and run all tests on real servers, which are stopped afterwards
	@trap '$(TEST_ORDERCTL) down' EXIT; trap 'exit 130' INT TERM; \
	$(MAKE) --no-print-directory test-servers && \
	$(GO_TEST) $$(go list ./... | grep -v '/e2e/faults$$') && $(GO_TEST) ./e2e/faults

BENCH ?= Main|Baseline|Latency
bench: build ## Run the benchmarks on temporary stacks. BENCH=. adds the long runs
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h $(BENCH_FLAGS)

test-servers: ## Start the servers that `go test` needs, and leave them running
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/orderctl
	$(TEST_ORDERCTL) up --servers-only --port-base 0

soak: ## Run the long fault-injection test (ORDERS=500000 FAULTS=200 SEED=1 LIFECYCLES=10)
	go test ./e2e/faults -v -count=1 -timeout=0 -run '^TestSoak$$' -seed=$(or $(SEED),1) \
		-soak.orders=$(or $(ORDERS),500000) -soak.faults=$(or $(FAULTS),200) -soak.lifecycles=$(or $(LIFECYCLES),10)

# golangci-lint runs go vet too. Its cache stores absolute paths, so each checkout needs its own: findings cached by
# a deleted worktree have no source lines, and bypass the exclusion rules.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint: tools ## Run the linters, and check that generated code is up to date
	scripts/check-generated.sh
	"$(TOOLS)/bin/golangci-lint" run

tools: ## Install the tools for lint and the tests
	@scripts/install-tools.sh "$(TOOLS)" golangci-lint=2.12.2 docker-compose=5.5.1

lock: ## Regenerate the lock file of LocalStack's Python packages (needs uv)
	uv pip compile --quiet --universal --python-version 3.13 --no-header --no-annotate \
		localstack/requirements.in --output-file localstack/requirements.txt

dist: $(PLATFORMS:%=dist-%) ## Build archives for Linux and macOS into dist/

dist-%: NAME = jumun-$(VERSION)-$*
dist-%:
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$(NAME)/ $(PROGRAMS)
	cp -R $(wildcard README.md LICENSE docs) dist/$(NAME)
	mkdir -p dist/$(NAME)/examples && cp examples/*.json dist/$(NAME)/examples
	tar -C dist -czf dist/$(NAME).tar.gz $(NAME)
	rm -r dist/$(NAME)
