# Manual pages, installation and the Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system

VERSION := $(shell sed -n 's/.*ACUITYD_VERSION "\(.*\)"/\1/p' base/version.h)
PAGES = acuity.1 acuityd.yaml.5 acuityd.8
SHARED = $(sort $(shell cd conf && find . -type f ! -name '*.css' ! -name '*.html'))
MANUAL = README.md CHANGELOG.md $(sort $(shell find docs -type f))

NEEDS.man = build install
NEEDS.install = build install
NEEDS.deb = build install deb
NEEDS.test-package = build install deb test

.PHONY: man install uninstall deb test-package

# Each page takes its reference part from the program or from the manual, so none can fall behind.
man: $(PAGES:%=$(BUILD)/man/%)
$(BUILD)/man/acuity.1: $(BUILD)/acuity man/from-help
$(BUILD)/man/acuity.1: GENERATE = man/from-help $(BUILD)/acuity
$(BUILD)/man/acuityd.8: $(BUILD)/acuityd man/from-help
$(BUILD)/man/acuityd.8: GENERATE = man/from-help $(BUILD)/acuityd
$(BUILD)/man/acuityd.yaml.5: docs/configuration.md man/from-markdown.awk
$(BUILD)/man/acuityd.yaml.5: GENERATE = awk -f man/from-markdown.awk docs/configuration.md
$(BUILD)/man/%: man/%.scd | packages
	@mkdir -p $(@D)
	@echo "MAN $@"
	@$(GENERATE) >$@.part
	@sed -e '/^@GENERATED@$$/{r $@.part' -e 'd}' $< | cat -s | scdoc >$@

page_path = $(DATADIR)/man/man$(subst .,,$(suffix $(1)))/$(1)
COMPLETIONS = $(DATADIR)/bash-completion/completions
UNIT = $(UNITDIR)/acuityd.service
SYSUSERS = $(PREFIX)/lib/sysusers.d/acuityd.conf
# Only an installation for the whole system writes outside PREFIX, and it replaces no site's file.
CONFIGURATION = $(if $(filter /usr /usr/local,$(PREFIX)),/etc/acuityd/acuityd.yaml)

# $(call put,FILE,PATH), as one line of a recipe.
define put
@install -D -m 644 $(1) "$(DESTDIR)$(2)"

endef

install: $(PROGRAMS) man
	@install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(foreach page,$(PAGES),$(call put,$(BUILD)/man/$(page),$(call page_path,$(page))))
	$(foreach file,$(SHARED),$(call put,conf/$(file),$(DATADIR)/acuityd/$(file)))
	$(foreach file,$(MANUAL),$(call put,$(file),$(DATADIR)/doc/acuityd/$(file)))
	$(foreach file,feed.hl7 site.yaml,$(call put,demo/$(file),$(DATADIR)/acuityd/demo/$(file)))
	$(call put,completion/acuity.bash,$(COMPLETIONS)/acuity)
	@ln -sf acuity "$(DESTDIR)$(COMPLETIONS)/acuityd"
	$(call put,systemd/acuityd.sysusers,$(SYSUSERS))
	$(call put,systemd/acuityd.service.in,$(UNIT))
	@sed -i 's|@BINDIR@|$(BINDIR)|' "$(DESTDIR)$(UNIT)"
	@$(if $(CONFIGURATION),test -e "$(DESTDIR)$(CONFIGURATION)" || \
		install -D -m 644 conf/acuityd.yaml "$(DESTDIR)$(CONFIGURATION)")
	@echo "Installed acuityd $(VERSION) under $(DESTDIR)$(PREFIX)"

# Keeps the configuration and the store.
uninstall:
	rm -f $(foreach path,$(BINDIR)/acuity $(BINDIR)/acuityd $(UNIT) $(SYSUSERS) \
		$(COMPLETIONS)/acuity $(COMPLETIONS)/acuityd \
		$(foreach page,$(PAGES),$(call page_path,$(page))),"$(DESTDIR)$(path)")
	rm -rf "$(DESTDIR)$(DATADIR)/acuityd" "$(DESTDIR)$(DATADIR)/doc/acuityd"

# dpkg-buildpackage cleans its source and writes beside it, so it is given a copy.
deb: | packages
	@rm -rf build/deb
	@mkdir -p build/deb/acuityd
	@tar -c --exclude=./build --exclude=./.git . | tar -x -C build/deb/acuityd
	@cd build/deb/acuityd && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u SANITIZE \
		dpkg-buildpackage --build=binary --no-sign
	@mv build/deb/*.deb build/
	@ls build/acuityd_$(VERSION)_*.deb

# The upgrade is tested from the package of this commit, version 1.0.0, if the history has it.
UPGRADE_FROM ?= 248e52b
OLD_DEB = build/package-$(UPGRADE_FROM).deb
HAS_OLD_SOURCE = $(shell git rev-parse --verify --quiet '$(UPGRADE_FROM)^{commit}' 2>/dev/null)

$(OLD_DEB): | packages
	@rm -rf $@.source && mkdir -p $@.source
	@git archive $(UPGRADE_FROM) | tar -x -C $@.source
	@env -u MAKEFLAGS -u MAKELEVEL make -C $@.source PACKAGES=no deb
	@mv $@.source/build/acuityd_*.deb $@
	@rm -rf $@.source

test-package: deb
	@$(if $(HAS_OLD_SOURCE),$(MAKE) --no-print-directory $(OLD_DEB))
	@ACUITY_DEB=$$(ls build/acuityd_$(VERSION)_*.deb) ACUITY_OLD_DEB=$(if $(HAS_OLD_SOURCE),$(OLD_DEB)) \
		$(PYTHON) -B tests/run.py tests/e2e/test_package.py $(TESTS)
