# make               builds build/acuityd and build/acuity
# make demo          plays a small feed through the daemon, and shows the scores that come back
# make demo-failover kills one of two daemons on a throw-away PostgreSQL, and loses nothing
# make test          runs the tests; SANITIZE=1 does so under AddressSanitizer and UBSan
# make test-threads  runs the tests of threaded code under ThreadSanitizer
# make test-failover runs the slow faults of failover, with Patroni and HAProxy
# make torture       runs the long versions of the daemon's fault tests
# make lint          checks format, includes and types; FILES="a.c b.py" checks only those
# make bench         measures acuityd beside a peer and the limit of this disk; needs Node.js
# make compare       compares results with those of an earlier build, in the folder OLD
# make fuzz          fuzzes the parsers and the engine, for FUZZ_SECONDS each
# make install       installs under PREFIX, inside DESTDIR; make uninstall undoes it
# make deb           builds the Debian package in build/
# make test-package  tests the package under systemd, and an installation from a fresh clone
#
# All but plain `make` first install the Debian packages that they lack. PACKAGES=no prevents that.

ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

PYTHON = /usr/bin/python3
CFLAGS ?= -O2 -g

ifeq ($(SANITIZE),thread)
BUILD ?= build/sanitize-thread
override CFLAGS += -O1 -fsanitize=thread
else ifdef SANITIZE
BUILD ?= build/sanitize
override CFLAGS += -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
else
BUILD ?= build
HARDENING = -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong \
	-fstack-clash-protection -fPIE
LINK_HARDENING = -pie -Wl,-z,relro,-z,now,-z,noexecstack
endif

# On x86, GCC clears and copies structs with instructions that are slow to start. The C library is
# quicker. Other compilers and processors lack the option.
TUNING := $(shell $(CC) -mstringop-strategy=libcall -E -x c /dev/null >/dev/null 2>&1 && \
	echo -mstringop-strategy=libcall)

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(if $(STRICT),-Werror)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -I. -pthread
LIBS = -Wl,--as-needed -lev -lssl -lcrypto -lcares -lsqlite3 -lyaml -lz -lxxhash \
	-lzstd -lmicrohttpd -lsystemd -lm
ANALYSIS_LIBS = -llapack -ljansson -lzip -lexpat

sources = $(sort $(shell find $(1) -name '*.c' ! -name main.c 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(call sources,$(1)))

CORE = $(BUILD)/libcore.a
ANALYSIS = $(BUILD)/libanalysis.a
PROGRAMS = $(BUILD)/acuityd $(BUILD)/acuity
UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
# Reading files and fitting a lasso use threads. The daemon's tests guard any that it is given.
THREADED_TESTS = $(patsubst %,tests/e2e/test_%.py,hl7_files properties phenotype_evaluate crashes \
	intake reload) \
	tests/e2e/test_service.py::test_during_a_stalled_flush_the_status_says_so_and_a_stop_is_heeded

# The groups of .ci/packages that each goal needs.
NEEDS.demo = build
NEEDS.demo-failover = build server
NEEDS.test = build test
NEEDS.test-failover = build test cluster
NEEDS.test-threads = build test
NEEDS.torture = build test cluster
NEEDS.lint = build test lint
NEEDS.fuzz = build fuzz
NEEDED = $(if $(filter no,$(PACKAGES)),,$(sort $(foreach goal,$(MAKECMDGOALS),$(NEEDS.$(goal)))))

.PHONY: all packages demo demo-failover test test-programs test-threads test-failover torture lint clean
.SECONDARY:
.DELETE_ON_ERROR:
all: $(PROGRAMS)

packages:
	@$(if $(NEEDED),.ci/need $(NEEDED))

$(BUILD)/objects/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(TUNING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The compiler does not list what the assembler embeds.
EMBEDDERS = $(shell grep -rlE '^EMBED_FILE' --include='*.c' --exclude-dir=build .)
$(patsubst ./%.c,$(BUILD)/objects/%.o,$(EMBEDDERS)): $(shell find conf -type f 2>/dev/null)

$(CORE): $(call objects,base parsers scoring net database store control admin settings health)
$(ANALYSIS): $(call objects,analysis)
$(CORE) $(ANALYSIS):
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/acuityd: $(BUILD)/objects/daemon/main.o $(call objects,daemon) $(CORE)
$(BUILD)/acuity: $(BUILD)/objects/cli/main.o $(call objects,cli) $(ANALYSIS) $(CORE)
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(ANALYSIS) $(CORE)
$(BUILD)/acuity $(UNIT_TESTS): LIBS += $(ANALYSIS_LIBS)
$(UNIT_TESTS): LIBS += -lcmocka
$(PROGRAMS) $(UNIT_TESTS):
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

demo: $(PROGRAMS)
	@demo/run $(BUILD)

demo-failover: $(PROGRAMS)
	@demo/failover $(BUILD)

test-programs: $(PROGRAMS) $(UNIT_TESTS)

test: test-programs
	@ACUITY_BUILD=$(BUILD) $(PYTHON) -B tests/run.py $(TESTS)

# ThreadSanitizer cannot place its own memory where a kernel randomises addresses widely.
test-threads: packages
	@TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize $(MAKE) --no-print-directory \
		SANITIZE=thread PACKAGES=no test TESTS="--numprocesses=auto $(THREADED_TESTS) $(TESTS)"

# They mostly wait, so they all run at once.
FAILOVER_TESTS = -rP --numprocesses=5 tests/e2e/test_failover_faults.py
test-failover: $(PROGRAMS)
	@ACUITY_BUILD=$(BUILD) ACUITY_FAILOVER=1 $(PYTHON) -B tests/run.py $(FAILOVER_TESTS) $(TESTS)

torture: $(PROGRAMS)
	@ACUITY_BUILD=$(BUILD) ACUITY_TORTURE=1 $(PYTHON) -B tests/run.py -rP \
		$(patsubst %,tests/e2e/test_%.py,intake delivery parking ward_properties bounded_cost \
		crashes pager_model power_cuts disk flipped_bytes load upgrade) $(TESTS)
	@ACUITY_BUILD=$(BUILD) ACUITY_TORTURE=1 $(PYTHON) -B tests/run.py $(FAILOVER_TESTS)

lint: packages
	@$(PYTHON) -B .ci/lint.py $(FILES)

clean:
	rm -rf build

include install.mk models.mk
include tests/e2e/npm.mk
include tests/fuzz/fuzz.mk
include tests/bench/bench.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
