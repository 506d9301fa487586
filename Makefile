# make run starts the sample game. Its source is copied to $(GAME), where saving a file swaps that module.
GAME  ?= .run/game
HTTP  ?= 127.0.0.1:7700
KCP   ?= $(HTTP)
ADMIN ?= 127.0.0.1:7701
BOTS  ?= 6

.PHONY: run cluster nodes build install dist test lint bench simulate soak fuzz

run: $(GAME)/hotbay.toml
	@echo "The game's source is in $(GAME): save a file in $(GAME)/modules and it goes live."
	@if [ $(BOTS) -gt 0 ]; then \
		bin/hotbay bots --play -n $(BOTS) --for 0 --server http://$(HTTP) >$(GAME)/bots.log 2>&1 & \
		trap "kill $$! 2>/dev/null" EXIT; \
	fi; \
	bin/hotbay dev $(GAME) --http $(HTTP) --kcp $(KCP) --admin $(ADMIN) & server=$$!; \
	trap "kill $$server 2>/dev/null" TERM; trap : INT; \
	wait $$server || wait $$server

# Two realms, a match service and a mirror as separate processes, with bots that queue.
cluster: $(GAME)/hotbay.toml
	bin/hotbay build $(GAME)
	bin/hotbay cluster run $(GAME)

# One realm on three nodes, with PostgreSQL, NATS and bots that play. It needs PostgreSQL's programs.
nodes: $(GAME)/hotbay.toml
	bin/hotbay build $(GAME)
	bin/hotbay node run $(GAME)

$(GAME)/hotbay.toml: | build
	@bin/hotbay new $(GAME) >/dev/null

# These are the flags that process modules are built with, so the two share what is compiled.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/hotbay

install:
	CGO_ENABLED=0 go install -trimpath ./cmd/hotbay

# Archives go to dist/. TARGETS, such as linux/amd64, are all by default.
dist:
	go run ./cmd/internal/dist $(TARGETS)

# Many tests wait, so one package more runs at once than there are cores. .ci/programs has the tests that kill and load real servers.
test:
	go test -timeout 20m -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) $$(go list ./... | grep -v /cmd/internal/bench$$)

lint:
	bash .ci/lint

bench:
	go run ./cmd/hotbay-bench all

SEEDS ?= 500
simulate:
	go test ./engine/internal/simulation -timeout 0 -args -seeds $(SEEDS) -planted

soak:
	go run ./cmd/hotbay-bench soak

fuzz:
	bash .ci/fuzz
