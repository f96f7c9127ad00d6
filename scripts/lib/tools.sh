# Installs the pinned tools of the lint and test scripts, outside the repository.
# shellcheck shell=bash

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
TOOLS=${CAPO_BOOT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/capo-boot-tools}

# Puts python, pytest, ruff and mypy on PATH.
use_python_tools() {
    local venv=$TOOLS/python pins=$ROOT/scripts/lib/requirements.txt
    if ! cmp -s "$pins" "$venv/installed"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$pins"
        cp "$pins" "$venv/installed"
    fi
    export PATH=$venv/bin:$PATH
}

# use_conda_tools NAME PIN...: puts these packages of conda-forge on PATH, from $TOOLS/NAME/bin.
use_conda_tools() {
    local prefix=$TOOLS/$1 pins=("${@:2}")
    if [[ $(cat "$prefix/installed" 2>/dev/null) != "${pins[*]}" ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "micromamba is needed, to install ${pins[*]} from conda-forge" >&2
            return 1
        fi
        rm -rf "$prefix"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${pins[@]}"
        echo "${pins[*]}" >"$prefix/installed"
    fi
    export PATH=$prefix/bin:$PATH
}

# Puts kubectl and helm on PATH.
use_kubernetes_clients() {
    use_conda_tools clients kubernetes-client=1.34.3 kubernetes-helm=4.2.0
}
