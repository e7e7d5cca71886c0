# Medplum's HL7 client and server, from npm. `make medplum` puts them in build/npm/ for
# test_medplum.py, which skips without them. `make test` tries that too, if it finds Node.js.

MEDPLUM_VERSION = 4.5.2
MEDPLUM = build/npm/medplum-$(MEDPLUM_VERSION)
HAVE_NODE = command -v npm >/dev/null && \
	node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'

define install_medplum
@$(HAVE_NODE) || { echo "Medplum needs Node.js 20 or later, and npm." >&2; exit 1; }
@mkdir -p $(1)
npm install --prefix $(1) --loglevel=error --ignore-scripts --no-audit --no-fund $(NPM_OPTIONS) \
	@medplum/hl7@$(MEDPLUM_VERSION) @medplum/core@$(MEDPLUM_VERSION)
endef

.PHONY: medplum medplum-if-possible
medplum: $(MEDPLUM)
$(MEDPLUM):
	$(call install_medplum,$(@D))
	@touch $@

# With no network, the other tests must still run, and soon.
test: $(if $(filter no,$(PACKAGES)),,medplum-if-possible)
medplum-if-possible:
	@! { $(HAVE_NODE); } || $(MAKE) --silent medplum \
		NPM_OPTIONS="--fetch-retries=0 --fetch-timeout=20000" || true
