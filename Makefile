# make            builds build/acuityd and build/acuity
# make test       runs every test; SANITIZE=1 does so under AddressSanitizer and UBSan
# make lint       checks format, includes and types; FILES="a.c b.py" checks only those

PYTHON = /usr/bin/python3
CFLAGS ?= -O2 -g

ifdef SANITIZE
BUILD ?= build/sanitize
override CFLAGS += -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
endif
BUILD ?= build

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(if $(STRICT),-Werror)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -I. -pthread
LIBS = -Wl,--as-needed -lev -lssl -lcrypto -lcares -lsqlite3 -lyaml -lcsv -lz -lxxhash \
	-lmicrohttpd -lsystemd -lm

sources = $(sort $(shell find $(1) -name '*.c' ! -name main.c 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(call sources,$(1)))

CORE = $(BUILD)/libcore.a
ANALYSIS = $(BUILD)/libanalysis.a
PROGRAMS = $(if $(wildcard daemon/main.c),$(BUILD)/acuityd) $(BUILD)/acuity
UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

.PHONY: all test test-programs lint clean
.SECONDARY:
all: $(PROGRAMS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The compiler does not list what the assembler embeds.
EMBEDDERS = $(shell grep -rlE '^EMBED_FILE' --include='*.c' --exclude-dir=build .)
$(patsubst ./%.c,$(BUILD)/objects/%.o,$(EMBEDDERS)): $(shell find conf -type f 2>/dev/null)

$(CORE): $(call objects,base parsers scoring net store settings)
$(ANALYSIS): $(call objects,analysis)
$(CORE) $(ANALYSIS):
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/acuityd: $(BUILD)/objects/daemon/main.o $(call objects,daemon) $(CORE)
$(BUILD)/acuity: $(BUILD)/objects/cli/main.o $(call objects,cli) $(ANALYSIS) $(CORE)
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(ANALYSIS) $(CORE)
$(UNIT_TESTS): LIBS += -lcmocka
$(PROGRAMS) $(UNIT_TESTS):
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

test-programs: $(PROGRAMS) $(UNIT_TESTS)

test: test-programs
	@ACUITY_BUILD=$(BUILD) $(PYTHON) -B tests/run.py $(TESTS)

lint:
	@$(PYTHON) -B .ci/lint.py $(FILES)

clean:
	rm -rf build

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
