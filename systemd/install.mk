# Installing and packaging. The top-level Makefile includes this.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/gfxmon
ZSHDIR ?= $(DATADIR)/zsh/site-functions
UNITDIR ?= $(PREFIX)/lib/systemd/system
USERUNITDIR ?= $(PREFIX)/lib/systemd/user

# The programs look for each other in their own directory.
PRIVATEDIR ?= $(PREFIX)/libexec/gfxmon

# D-Bus and polkit read no policy below /usr/local, so those files go to /etc and /usr/share. With a
# prefix that systemd does not search, there is no service, and everything stays below the prefix.
IS_SYSTEM = $(filter /usr /usr/local,$(abspath $(PREFIX)))
SYSCONFDIR ?= $(if $(IS_SYSTEM),,$(PREFIX))/etc
BUSPOLICYDIR ?= $(if $(filter /usr/local,$(IS_SYSTEM)),$(SYSCONFDIR),$(DATADIR))/dbus-1/system.d
POLKITDIR ?= $(if $(IS_SYSTEM),/usr/share,$(DATADIR))/polkit-1/actions

DESKTOP_PROGRAMS := $(BUILD)/gfxmon-agent $(BUILD)/gfxmon-panel
CORE_PROGRAMS := $(filter-out $(DESKTOP_PROGRAMS),$(PROGRAMS))
CONFIG = $(DESTDIR)$(SYSCONFDIR)/gfxmon/gfxmond.conf

# The manual's files in one folder. The sources of the man pages are among them, since pages link there.
pages = $(wildcard $(addprefix $(1)/*.,md png scd))

# Each file is listed once, for installing and for uninstalling. $(1) is "put" or "take", and selects
# one set of these functions:
#   program FILES; data FILES,DIRECTORY; named FILE,PATH; unit NAME,DIRECTORY; link NAME,DIRECTORY
define core_files
$(call $(1)_program,$(filter-out $(SHIMS),$(CORE_PROGRAMS)))
$(call $(1)_data,$(SHIMS),$(PRIVATEDIR))
$(call $(1)_named,daemon/shims/vulkan/gfxmon.json,$(PRIVATEDIR)/$(VULKAN_MANIFEST))
$(call $(1)_link,gfxmon,$(BINDIR))
$(call $(1)_link,gfxmond,$(SBINDIR))
$(call $(1)_unit,gfxmond.service,$(UNITDIR))
$(call $(1)_data,systemd/org.gfxmon.Monitor1.service,$(DATADIR)/dbus-1/system-services)
$(call $(1)_data,systemd/org.gfxmon.Monitor1.conf,$(BUSPOLICYDIR))
$(call $(1)_data,systemd/org.gfxmon.policy,$(POLKITDIR))
$(call $(1)_data,$(BUILD)/org.gfxmon.Monitor1.xml,$(DATADIR)/dbus-1/interfaces)
$(call $(1)_named,agent/cli/completions/gfxmon.bash,$(DATADIR)/bash-completion/completions/gfxmon)
$(call $(1)_data,agent/cli/completions/_gfxmon,$(ZSHDIR))
$(call $(1)_data,agent/cli/completions/gfxmon.fish,$(DATADIR)/fish/vendor_completions.d)
$(call $(1)_data,$(BUILD)/man/gfxmon.1,$(MANDIR)/man1)
$(call $(1)_data,$(BUILD)/man/gfxmond.8,$(MANDIR)/man8)
$(call $(1)_data,$(BUILD)/manual/README.md $(call pages,docs),$(DOCDIR))
$(call $(1)_data,$(call pages,docs/guides),$(DOCDIR)/guides)
$(call $(1)_data,$(call pages,docs/development),$(DOCDIR)/development)
endef

define desktop_files
$(call $(1)_program,$(DESKTOP_PROGRAMS))
$(call $(1)_link,gfxmon-agent,$(BINDIR))
$(call $(1)_link,gfxmon-panel,$(BINDIR))
$(call $(1)_unit,gfxmon-agent.service,$(USERUNITDIR))
$(call $(1)_data,systemd/org.gfxmon.Agent.desktop,$(SYSCONFDIR)/xdg/autostart)
$(call $(1)_data,systemd/org.gfxmon.Agent.desktop systemd/org.gfxmon.Panel.desktop,$(DATADIR)/applications)
$(call $(1)_data,$(wildcard agent/desktop/icons/*.svg),$(DATADIR)/icons/hicolor/scalable/apps)
$(call $(1)_data,$(BUILD)/man/gfxmon-agent.1 $(BUILD)/man/gfxmon-panel.1,$(MANDIR)/man1)
endef

put_program = install -D -m 755 -t '$(DESTDIR)$(PRIVATEDIR)' $(1)
put_data = install -D -m 644 -t '$(DESTDIR)$(2)' $(1)
put_named = install -D -m 644 $(1) '$(DESTDIR)$(2)'
put_unit = sed 's|@PRIVATEDIR@|$(PRIVATEDIR)|; s|@DOCDIR@|$(DOCDIR)|' systemd/$(1).in | \
	install -D -m 644 /dev/stdin '$(DESTDIR)$(2)/$(1)'
put_link = umask 022 && mkdir -p '$(DESTDIR)$(2)' && rm -f '$(DESTDIR)$(2)/$(1)' && \
	ln -sr '$(DESTDIR)$(PRIVATEDIR)/$(1)' '$(DESTDIR)$(2)/$(1)'

take_program = $(call take_data,$(1),$(PRIVATEDIR))
take_data = rm -f $(foreach file,$(notdir $(1)),'$(DESTDIR)$(2)/$(file)')
take_named = rm -f '$(DESTDIR)$(2)'
take_unit = $(take_data)
take_link = $(take_data)

# IS_LIVE is empty unless the installation changes this machine's own service.
IS_LIVE = $(if $(DESTDIR),,$(and $(IS_SYSTEM),$(wildcard /run/systemd/system)))

.PHONY: install install-core install-desktop uninstall deb

install: install-core install-desktop

$(BUILD)/org.gfxmon.Monitor1.xml: $(BUILD)/gfxmond
	$< --introspect > $@

# The README is the manual's index, and is installed beside the pages that it links to.
$(BUILD)/manual/README.md: README.md
	@mkdir -p $(@D)
	sed 's|](docs/|](|g' $< > $@

install-core: $(CORE_PROGRAMS) man $(BUILD)/org.gfxmon.Monitor1.xml $(BUILD)/manual/README.md
	$(call core_files,put)
	test -e '$(CONFIG)' || install -D -m 644 systemd/gfxmond.conf '$(CONFIG)'
	$(if $(IS_LIVE),systemctl daemon-reload && systemctl reload dbus.service)
	$(if $(IS_LIVE),systemctl try-restart gfxmond.service)
	$(if $(IS_LIVE),@echo 'To start the service now and at each boot: systemctl enable --now gfxmond')

install-desktop: $(DESKTOP_PROGRAMS) man
	$(call desktop_files,put)

uninstall:
	$(if $(IS_LIVE),test ! -e '$(UNITDIR)/gfxmond.service' || systemctl disable --now gfxmond.service)
	$(call desktop_files,take)
	$(call core_files,take)
	if cmp -s systemd/gfxmond.conf '$(CONFIG)'; then rm '$(CONFIG)'; fi
	for directory in '$(PRIVATEDIR)/$(dir $(VULKAN_MANIFEST))' '$(PRIVATEDIR)/vulkan' \
		'$(PRIVATEDIR)' '$(DOCDIR)/guides' '$(DOCDIR)/development' '$(DOCDIR)' \
		'$(SYSCONFDIR)/gfxmon'; do \
		test ! -d '$(DESTDIR)'"$$directory" || \
		rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$directory" || exit; done
	$(if $(IS_LIVE),systemctl daemon-reload)

deb:
	@tests/install-packages build deb
	systemd/make-deb $(VERSION) $(BUILD)
