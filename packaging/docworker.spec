# The executable is stripped when it is built.
%global debug_package %{nil}
%global _build_id_links none

Name:           docworker
Version:        0.1.0
Release:        1%{?dist}
Summary:        Service that creates, edits and converts Word documents
# Three faces of the DejaVu fonts are compiled in. LICENSE-DEJAVU has their terms.
# So are Ecma's preset shapes and Adobe's character maps, under the BSD licences in debian/copyright.
# Four crates of the HTML reader, which that file names, are under the MPL.
License:        (MIT OR Apache-2.0) AND Bitstream-Vera AND BSD-3-Clause AND MPL-2.0
Group:          Applications/Publishing
Packager:       The docworker contributors <maintainers@docworker.example>

BuildRequires:  cargo >= 1.95
BuildRequires:  gcc
Requires:       systemd >= 252
Requires:       font(caladea)
Requires:       font(carlito)
Requires:       font(dejavusans)
Requires:       font(liberationmono)
Requires:       font(liberationsans)
Requires:       font(liberationserif)
Requires(post): systemd
Recommends:     font(charissil)
Recommends:     font(dejavuserif)
Recommends:     font(inter)
Recommends:     font(p052)
Recommends:     font(roboto)
Recommends:     font(symbola)
Recommends:     google-noto-sans-cjk-fonts
Recommends:     google-noto-sans-fonts
Recommends:     google-noto-serif-fonts
Recommends:     libreoffice-math
Recommends:     libreoffice-writer

%description
docworker gives local applications durable editing sessions on Word documents,
and turns them into PDF. Its workers run as confined units that start on
demand. An acknowledged edit is never lost or applied twice, and what was not
edited does not change.

%prep
# Built in place, from the top of the tree.

%build
cargo build --profile dist --locked

%install
packaging/install %{buildroot} /usr/lib/systemd
install -D -m 644 -t %{buildroot}%{_datadir}/doc/docworker \
    CHANGELOG.md LICENSE-APACHE LICENSE-MIT packaging/LICENSE-DEJAVU

# The scriptlets call systemd directly, since not every builder has its macros.
%post
systemd-sysusers docworker.conf || :
journalctl --update-catalog || :
if [ "$1" -eq 1 ]; then
    systemctl enable docworker.target || :
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -eq 1 ]; then
        systemctl start docworker.target || :
    else
        # The sockets stay open, so clients wait. The workers exit with the router.
        # The router comes last, since its clients need it to finish their requests.
        systemctl try-restart docworker-http.service docworker-processors.service || :
        systemctl try-restart docworker-router.service || :
        if systemctl is-active --quiet docworker.target; then
            systemctl start docworker.service || :
        fi
    fi
fi

%preun
if [ "$1" -eq 0 ]; then
    systemctl disable docworker.target docworker-http.socket || :
    if [ -d /run/systemd/system ]; then
        systemctl stop docworker.target || :
    fi
fi

%postun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%files
%dir %{_sysconfdir}/docworker
%dir %attr(0700,root,root) %{_sysconfdir}/docworker/tokens
%config(noreplace) %{_sysconfdir}/docworker/config.toml
%{_bindir}/docworker
/usr/lib/systemd/*/docworker*
/usr/lib/sysusers.d/docworker.conf
%doc %{_datadir}/doc/docworker
%{_mandir}/man1/docworker*
%{_mandir}/man5/docworker*
%{_datadir}/bash-completion/completions/docworker
%{_datadir}/fish/vendor_completions.d/docworker.fish
%{_datadir}/zsh/vendor-completions/_docworker

%changelog
* Thu Dec 31 2026 The docworker contributors <maintainers@docworker.example> - 0.1.0-1
- First release.
