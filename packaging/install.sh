#!/bin/sh
# Install or upgrade Context Graph from this clone: a private environment, two commands in ~/.local/bin, and then
# `cgctl install`, which gets this script's arguments. PYTHON names the interpreter to use, and BUILD=1 lets pip
# compile a dependency that has no wheel.
set -eu

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv=${XDG_DATA_HOME:-$HOME/.local/share}/context-graph/venv
bin=$HOME/.local/bin
[ -n "${BUILD:-}" ] && wheels=--prefer-binary || wheels=--only-binary=:all:
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

step() {
  printf '  %s\n' "$1"
}

usable() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

pip() {
  environment=$1
  shift
  "$environment/bin/python" -I -m pip --quiet --disable-pip-version-check "$@"
}

# Like `pip`, but names each package as pip fetches it.
pip_aloud() {
  environment=$1
  shift
  rm -f "$scratch/failed"
  { "$environment/bin/python" -I -u -m pip --disable-pip-version-check "$@" || : >"$scratch/failed"; } |
    while read -r verb what; do
      case $verb in
        Collecting) step "  ${what%%[!A-Za-z0-9_.-]*}" ;;
        Processing) what=${what##*/} && step "  ${what%%-*}" ;; # From a folder of wheels.
      esac
    done
  [ ! -e "$scratch/failed" ]
}

# Build from a copy: setuptools writes into the tree, and its leftovers would bring removed modules back.
build_wheel() {
  step "Building the package"
  mkdir "$scratch/source"
  for part in pyproject.toml README.md shm hooks daemon packaging; do
    cp -R "$source_dir/$part" "$scratch/source/"
  done
  pip "$scratch/trial" wheel --no-deps --wheel-dir "$scratch/wheel" "$scratch/source" ||
    fail "pip could not build Context Graph; its message is above."
}

# Sets `python` to the first interpreter for which every dependency has a wheel. It changes nothing outside $scratch.
choose_python() {
  lacking=
  # Up to 3.13 posix-ipc has wheels too. A plain python3 may be later than any that has wheels, so it comes last.
  set -- "$venv/bin/python" python3.12 python3.13 python3.11 python3.14 python3 python
  [ -z "${PYTHON:-}" ] || set -- "$PYTHON"
  for python in "$@"; do
    usable "$python" || continue
    step "Trying $("$python" -V)"
    if ! "$python" -I -m venv --clear "$scratch/trial" >/dev/null 2>&1; then
      lacking="$lacking
  $python cannot make an environment. On Debian and Ubuntu: sudo apt install python3-venv"
      continue
    fi
    [ -d "$scratch/wheel" ] || build_wheel
    step "Fetching its dependencies"
    pip_aloud "$scratch/trial" install --dry-run "$wheels" "$scratch"/wheel/*.whl 2>"$scratch/said" && return
    missing=$(sed -n 's/.*No matching distribution found for \([A-Za-z0-9_.-]*\).*/\1/p' "$scratch/said")
    [ -n "$missing" ] || cat "$scratch/said" >&2
    lacking="$lacking
  $python has no wheel of ${missing:-a dependency}."
  done
  [ -n "$lacking" ] || fail "Python 3.11 or later is needed, and none was found. Install it, or name it in PYTHON."
  fail "Nothing was installed.$lacking
Install Python 3.13, or name it in PYTHON. With a C++ compiler and LevelDB's headers, BUILD=1 compiles what is missing."
}

# An environment is kept across upgrades, unless its interpreter no longer serves or another is asked for.
install_package() {
  step "Installing the packages"
  if [ "$python" != "$venv/bin/python" ] || ! "$python" -I -c 'import pip' 2>/dev/null; then
    "$scratch/trial/bin/python" -I -m venv --clear "$venv"
  fi
  # The first brings the dependencies, and the second replaces an earlier build of the same version.
  pip "$venv" install "$wheels" "$scratch"/wheel/*.whl &&
    pip "$venv" install --force-reinstall --no-deps "$scratch"/wheel/*.whl ||
    fail "pip could not install Context Graph; its message is above."
  add_queue
}

# Where posix-ipc did not come with the rest, it is built if it can be. macOS has no queue, and so no need of it.
add_queue() {
  "$venv/bin/python" -I -c 'import sys; sys.platform == "darwin" or __import__("posix_ipc")' 2>/dev/null && return
  only=--only-binary=:all: why="has no wheel for this Python, and there is no C compiler"
  if command -v cc >/dev/null || command -v gcc >/dev/null || command -v clang >/dev/null; then
    step "Building posix-ipc"
    only=--prefer-binary why="could not be built, which takes Python's headers"
  fi
  pip "$venv" install "$only" 'posix-ipc>=1.2' >/dev/null 2>&1 ||
    step "posix-ipc $why. Hooks will wake the daemon through a FIFO, which works as well."
}

# write_command NAME ARGUMENT...: not a link to pip's own script, which breaks under a path with a space and a "$".
write_command() {
  command=$bin/$1
  shift
  mark="# Written by Context Graph's install.sh."
  second_line=
  if [ -e "$command" ]; then
    { read -r _ && read -r second_line; } <"$command" || true
    if [ "$second_line" != "$mark" ]; then
      printf 'Left %s as it is, since this script did not write it.\n' "$command" >&2
      return
    fi
  fi
  line=$("$venv/bin/python" -I -c 'import shlex, sys; print(shlex.join(sys.argv[1:]))' "$venv/bin/python" "$@")
  rm -f "$command"
  printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$mark" "$line" >"$command"
  chmod +x "$command"
}

cgctl() {
  "$venv/bin/python" -I -m context_graph.daemon.cgctl "$@"
}

show_status=yes dry_run=no offer=--offer-learning
for argument in "$@"; do
  case $argument in
    -h | --help)
      printf 'Usage: %s [OPTIONS OF cgctl install]\n\n' "$0"
      printf 'Installs the program in %s, puts its commands in %s,\n' "$venv" "$bin"
      printf 'and runs "cgctl install --yes". The options are in docs/install.md.\n'
      exit 0
      ;;
    --no-service) show_status=no ;;
    -y | --yes) offer= ;;
    --dry-run) dry_run=yes ;;
  esac
done

if [ "$dry_run" = yes ]; then
  printf 'A real run installs in %s. This preview uses a temporary folder in its place.\n' "$venv"
  venv=$scratch/venv
  choose_python
  install_package
  cgctl install "$@"
  exit
fi

printf 'Installing Context Graph in %s\n' "$venv"
choose_python
install_package
mkdir -p "$bin"
write_command cgctl -I -m context_graph.daemon.cgctl
launch=$("$venv/bin/python" -I -c 'from context_graph.hooks import launch; print(launch.__file__)')
write_command context-graph-cli -IS "$launch"
cgctl install --yes ${offer:+"$offer"} "$@"
if [ "$show_status" = yes ]; then
  echo
  cgctl status
fi
case :$PATH: in
  *:"$bin":*) ;;
  *) printf '\n%s is not on your PATH. Add it, to run cgctl by name.\n' "$bin" ;;
esac
