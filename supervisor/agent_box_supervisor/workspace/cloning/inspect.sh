#!/bin/sh -e
# Run at the top of a repository, with a subfolder as $1. Prints HEAD, then the settings and the
# warnings that its clone needs.
git rev-parse --git-dir >/dev/null
git rev-parse -q --verify HEAD || exit 3
git cat-file -e 'HEAD^{commit}' || { echo 'If it borrows objects, run: git repack -a' >&2; exit 1; }
[ "$(git cat-file -t "HEAD:$1" 2>/dev/null)" = tree ] || exit 4
for key in user.name user.email; do
    if value=$(git config $key); then printf '%s=%s\n' $key "$value"; fi
done
# A checkout made by Git for Windows. The clone must match it, or no change would apply.
if git ls-files --eol | head -n 200 | awk '$1 == "i/lf" { n += ($2 == "w/crlf") - ($2 == "w/lf") }
    END { exit n <= 0 }'; then echo core.autocrlf=true; fi
changes=$(git -c core.fsmonitor=false status --porcelain --ignore-submodules=all)
[ -z "$changes" ] || echo uncommitted
if git cat-file -e HEAD:.gitmodules 2>/dev/null; then echo submodules; fi
if git cat-file blob HEAD:.gitattributes 2>/dev/null | grep -q filter=lfs; then echo lfs; fi
