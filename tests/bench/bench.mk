# BENCH passes options to tests/bench/live.py, as in BENCH="--messages 100000 --runs 5".

NEEDS.bench = build test
BENCH_TOOLS = $(BUILD)/bench/floor $(BUILD)/bench/mllp_load

.PHONY: bench
bench: $(PROGRAMS) $(BENCH_TOOLS) $(BUILD)/bench/peer.mjs
	@$(PYTHON) -B tests/bench/live.py --build $(BUILD) $(BENCH)

$(BENCH_TOOLS): $(BUILD)/bench/%: tests/bench/%.c tests/bench/loopback.h | packages
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $< -Wl,--as-needed -lssl

$(BUILD)/bench/peer.mjs: tests/bench/peer.mjs
	$(call install_medplum,$(@D))
	@cp $< $@

# As in BENCH="--small 20000 --large 200000".
NEEDS.bench-store = build test
.PHONY: bench-store
bench-store: $(PROGRAMS) $(BENCH_TOOLS)
	@$(PYTHON) -B tests/bench/store_scale.py --build $(BUILD) $(BENCH)

# As in BENCH="--backlog 0 --runs 5".
NEEDS.bench-alerts = build test
.PHONY: bench-alerts
bench-alerts: $(PROGRAMS) $(BENCH_TOOLS)
	@$(PYTHON) -B tests/bench/alerts.py --build $(BUILD) $(BENCH)

NEEDS.bench-postgresql = build test
.PHONY: bench-postgresql
bench-postgresql: $(PROGRAMS) $(BENCH_TOOLS) $(BUILD)/bench/peer.mjs
	@$(PYTHON) -B tests/bench/on_postgresql.py --build $(BUILD) $(BENCH)

# Both need OLD, a folder that holds an earlier release's acuityd and acuity.
NEEDS.bench-upgrade = build test
NEEDS.compare = build test
.PHONY: bench-upgrade compare
bench-upgrade: $(PROGRAMS)
	@$(PYTHON) -B tests/bench/upgrade.py --build $(BUILD) --old "$(OLD)" $(BENCH)
compare: $(PROGRAMS)
	@$(PYTHON) -B tests/bench/compare_builds.py --build $(BUILD) --old "$(OLD)" $(BENCH)

# As in BENCH="--only phenotype --inputs /var/tmp/inputs".
NEEDS.bench-commands = build test
.PHONY: bench-commands
bench-commands: $(PROGRAMS) $(BENCH_TOOLS)
	@$(PYTHON) -B tests/bench/commands.py --build $(BUILD) $(BENCH)
