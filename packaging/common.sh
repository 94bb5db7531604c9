# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GPUTRIAGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gputriage}
export root cache

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 2
}

# Runs a command with its output in a log, which is shown only if the command fails.
quietly() {
    local log
    log=$(mktemp)
    if ! "$@" >"$log" 2>&1; then
        tail -n 60 "$log" >&2
        rm -f "$log"
        fail "this failed: $*"
    fi
    rm -f "$log"
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu; make sure that the equivalents of these are installed: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "Installing missing packages${as_root[0]:+ with sudo}: ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    "${apt[@]}" update >&2 || say "Some package lists could not be updated; trying the others."
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# Unpacks a Debian source package into $cache/sources/NAME, leaving the system's apt lists alone.
fetch_source() {
    local name=$1 state=$cache/apt
    [[ -d $cache/sources/$name ]] && return
    local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$state/sources"
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache")
    if [[ ! -f $state/ready ]]; then
        mkdir -p "$state"/{sources,lists/partial,cache/archives/partial}
        if [[ -f /etc/apt/sources.list.d/debian.sources ]]; then
            sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$state/sources/debian.sources"
        else
            sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >"$state/sources/debian.list"
        fi
        quietly apt-get "${options[@]}" update
        touch "$state/ready"
    fi
    local download=$cache/downloads/$name
    rm -rf "$download"
    mkdir -p "$download" "$cache/sources"
    # A mirror can list an update before it holds the files, so older versions are tried in turn.
    local version
    for version in $(apt-cache "${options[@]:1}" showsrc --only-source "$name" | sed -n 's/^Version: //p' | sort -rVu); do
        if (cd "$download" && apt-get "${options[@]}" source "$name=$version" >log 2>&1); then
            mv "$download"/*/ "$cache/sources/$name"
            rm -rf "$download"
            return
        fi
        say "Could not fetch $name $version."
    done
    fail "no source package of $name could be fetched; see $download/log"
}
