# Shared by the scripts of this folder.

ROOT=$(cd "$(dirname "$0")/.." && pwd)

TEMP=$(mktemp -d)
trap 'rm -rf "$TEMP"' EXIT

fail() {
    echo "error: $*" >&2
    exit 1
}

# copy_tracked FROM TO PATHSPEC...: copies only what Git tracks, so no leftovers are shipped.
copy_tracked() (
    mkdir -p "$2"
    cd "$ROOT/$1"
    git ls-files -z -- "${@:3}" | xargs -0 cp --parents --recursive --dereference -t "$2"
)

# archive FOLDER OUT: writes OUT/NAME.tar.gz, with nothing in it of who packed it, or when.
archive() {
    local name=${1##*/} time
    time=$(git -C "$ROOT" log -1 --format=%ct)
    tar --create --gzip --file "$2/$name.tar.gz" --directory "${1%/*}" --sort=name \
        --mtime="@$time" --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX "$name"
}
