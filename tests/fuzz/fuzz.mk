# make fuzz runs each libFuzzer target for FUZZ_SECONDS under the sanitizers; make fuzz-hl7 runs one.
# What it learns, and any input that fails, is kept in build/fuzz/.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS = $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SEEDS.engine = tests/fuzz/seeds/hl7
FUZZ_SEEDS.chart = conf/charts
FUZZ_SEEDS.study = conf/studies
FUZZ_SEEDS.model = tests/fuzz/seeds/model conf/models
FUZZ_OPTIONS.model = -max_len=4096
FUZZ_CC ?= clang-14
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-D__SANITIZE_ADDRESS__

.PHONY: fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-programs: packages
	@$(MAKE) --no-print-directory BUILD=build/fuzz CC="$(FUZZ_CC)" CFLAGS="$(FUZZ_CFLAGS)" \
		SANITIZE= HARDENING= WARNINGS=-w $(FUZZ_TARGETS:%=build/fuzz/fuzz_%)

$(BUILD)/fuzz_settings: LIBS += -Wl,--wrap=model_parse_built_in
$(BUILD)/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.o $(ANALYSIS) $(CORE)
	@echo "LD $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -pthread -o $@ $^ $(LIBS) $(ANALYSIS_LIBS)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-programs
	@mkdir -p build/fuzz/corpus/$* build/fuzz/scratch
	@build/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -dict=tests/fuzz/words.dict \
		$(FUZZ_OPTIONS.$*) -artifact_prefix=build/fuzz/$*- build/fuzz/corpus/$* \
		$(or $(FUZZ_SEEDS.$*),tests/fuzz/seeds/$*) 2>build/fuzz/$*.log \
		|| { tail -n 60 build/fuzz/$*.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 build/fuzz/$*.log)"
