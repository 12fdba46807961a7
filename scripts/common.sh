# Shared by the set-up scripts.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rillgate

have() { command -v "$1" >/dev/null; }

# need PROGRAM ADVICE
need() {
    have "$1" && return
    echo "error: $1 is missing: $2" >&2
    exit 1
}

# once FOLDER CONTENTS INSTALLER: calls INSTALLER FOLDER unless it has finished for these CONTENTS.
once() (
    mkdir -p "$(dirname "$1")"
    # Tests call the set-up scripts side by side.
    exec 9>"$1.lock"
    if have flock; then flock 9; fi
    [ "$(cat "$1/.contents" 2>/dev/null)" = "$2" ] && return
    echo "Setting up $1" >&2
    rm -rf "$1"
    "$3" "$1" >&2
    echo "$2" >"$1/.contents"
)

# conda_install FOLDER PACKAGE...
conda_install() {
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}
