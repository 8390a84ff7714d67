# Installs c0n with its manual, and packs what is installed into a tarball and a Debian package.

PREFIX ?= /usr/local
VERSION = $(lastword $(shell build/c0n --version))
ARCHITECTURE = $(shell dpkg --print-architecture)

# The packages whose code is linked into c0n, and whose notices must therefore travel with it.
LINKED_PACKAGES = libc6-dev $(shell awk '$$1 == "build" && $$2 ~ /-dev$$/ { print $$2 }' packaging/dependencies.txt)
NOTICES = $(wildcard $(LINKED_PACKAGES:%=/usr/share/doc/%/copyright))
GNU_LICENCES = $(wildcard $(addprefix /usr/share/common-licenses/,GPL-3 LGPL-2.1 LGPL-3))

install: private root = $(DESTDIR)$(PREFIX)
install: private docs = $(root)/share/doc/c0n
install: build/c0n
	install -D --strip build/c0n "$(root)/bin/c0n"
	build/c0n --help | awk -f packaging/man_options.awk | \
	  sed -e '/@OPTIONS@/{r /dev/stdin' -e 'd}' -e 's|@VERSION@|c0n $(VERSION)|; s|@DOCS@|$(PREFIX)/share/doc/c0n|' \
	  packaging/c0n.1.in | gzip -9n | install -Dm644 /dev/stdin "$(root)/share/man/man1/c0n.1.gz"
	install -Dm644 packaging/completions/c0n.bash "$(root)/share/bash-completion/completions/c0n"
	install -Dm644 packaging/completions/_c0n "$(root)/share/zsh/$(ZSH_FOLDER)/_c0n"
	for file in *.md LICENSE $(call files_in,docs examples packaging/editors,*.*); do \
	  install -Dm644 $$file "$(docs)/$$file" || exit; done
	for file in $(NOTICES); do \
	  install -Dm644 $$file "$(docs)/licenses/$$(basename $$(dirname $$file))" || exit; done
	$(if $(GNU_LICENCES),install -Dm644 -t "$(docs)/licenses" $(GNU_LICENCES))

# Debian's zsh looks for a package's completions in a folder of its own.
ZSH_FOLDER = $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

uninstall: private root = $(DESTDIR)$(PREFIX)
uninstall:
	rm -f "$(root)/bin/c0n" "$(root)/share/man/man1/c0n.1.gz" "$(root)/share/bash-completion/completions/c0n" \
	  "$(root)/share/zsh/$(ZSH_FOLDER)/_c0n"
	rm -rf "$(root)/share/doc/c0n"

DIST ?= build/dist
dist: private name = c0n-$(VERSION)-$(HOST)
dist: private stage = $(DIST)/stage
dist: build/c0n
	rm -rf "$(stage)"
	$(MAKE) --silent install DESTDIR="$(stage)/tar" PREFIX=/usr/local
	tar -C "$(stage)/tar/usr" --transform='s|^local|$(name)|' --sort=name --owner=0 --group=0 \
	  -czf "$(DIST)/$(name).tar.gz" local
	$(MAKE) --silent install DESTDIR="$(stage)/deb" PREFIX=/usr
	install -m644 LICENSE "$(stage)/deb/usr/share/doc/c0n/copyright"
	sed -e 's|@VERSION@|$(VERSION)|; s|@ARCHITECTURE@|$(ARCHITECTURE)|' -e "s|@SIZE@|$$(du -ks "$(stage)/deb" | cut -f1)|" \
	  packaging/control.in | install -Dm644 /dev/stdin "$(stage)/deb/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$(stage)/deb" "$(DIST)"
	rm -rf "$(stage)"

.PHONY: install uninstall dist
