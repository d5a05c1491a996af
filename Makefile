VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' ldsperf.go)
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags='-s -w'
GOBIN ?= $(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin)
DIST ?= dist
BENCH ?= .
FUZZTIME ?= 30s

.PHONY: build run test lint lint-page lint-python bench profile fuzz install dist clean

build:
	$(BUILD) -o bin/ldsperf ./cmd/server

run: build
	bin/ldsperf $(ARGS)

test:
	go test $(TESTFLAGS) ./...
	go test -C tools/manifests $(TESTFLAGS) ./...

lint:
	go vet ./...
	go tool -modfile=tools/lint/go.mod golangci-lint run --allow-parallel-runners
	go vet -C tools/manifests ./...

# Needs Node.js 20.19 or later.
lint-page:
	cd tools/web && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error && npm run lint

# Needs ruff and mypy.
lint-python:
	ruff check
	ruff format --diff
	mypy

bench:
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m

# The compiler optimises the program by this profile.
profile:
	go test ./bench -run '^$$' -bench Profile -benchtime 1x -profile-to '$(CURDIR)/cmd/server/default.pgo'

fuzz:
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5x; \
		done; \
	done

install:
	$(BUILD) -o '$(GOBIN)/ldsperf' ./cmd/server

dist:
	@set -e; for platform in $(PLATFORMS); do \
		name=ldsperf-$(VERSION)-$$platform; echo $(DIST)/$$name.tar.gz; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o '$(DIST)'/$$name/ldsperf ./cmd/server; \
		cp -R LICENSE README.md openapi.yaml docs examples '$(DIST)'/$$name; \
		tar -C '$(DIST)' -czf '$(DIST)'/$$name.tar.gz $$name; \
		rm -r '$(DIST)'/$$name; \
	done
	cd '$(DIST)' && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) ldsperf-$(VERSION)-*.tar.gz >SHA256SUMS

# Prometheus reads the alerts as they are; its operator wants them inside a resource.
deploy/monitoring/prometheus-rule.yaml: deploy/monitoring/alerts.yaml
	printf '%s\n' '# Generated from alerts.yaml by `make $@`.' 'apiVersion: monitoring.coreos.com/v1' \
		'kind: PrometheusRule' 'metadata:' '  name: ldsperf' 'spec:' >$@
	sed 's/^./  &/' $< >>$@

clean:
	rm -rf bin dist
