# Sourced by run: system libraries, and one cached virtual environment for each bpy.

versions=(4.2 4.5 5.2)
declare -A python_for=([4.2]=3.11 [4.5]=3.11 [5.2]=3.13)
# Blender 4.2 ships numpy 1, though its wheel accepts any.
declare -A pins_for=([4.2]='numpy<2' [4.5]='numpy<2' [5.2]='numpy>=2')
system_packages=(
    libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1 libgomp1
    libegl1 libegl-mesa0 libgl1-mesa-dri git
)

use() {
    PATH=$cache/bpy-$1/bin:$PATH
}

install_system_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package in "${system_packages[@]}"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    command -v npm >/dev/null || missing+=(npm)
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the path of that Python: from PATH, pyenv or uv, or else installed with micromamba.
find_python() {
    local candidate own=$cache/python-$1
    for candidate in "python$1" python3 "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python \
        "$own/bin/python" "$(uv python find "$1" 2>/dev/null || true)"; do
        if [[ $("$candidate" --version 2>/dev/null) == "Python $1."* ]]; then
            "$candidate" -c 'import sys; print(sys._base_executable)'
            return
        fi
    done
    if command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$own" -c conda-forge "python=$1" >&2
        echo "$own/bin/python"
    else
        echo "Python $1 was not found. Install it, for example with pyenv or uv." >&2
        return 1
    fi
}

# Makes the environment anew whenever its Python or its requirements change.
prepare_environment() {
    local folder=$cache/bpy-$1 python extras=test requirements
    python=$(find_python "${python_for[$1]}")
    [ "$1" != 4.5 ] || extras="test lint cluster"
    requirements=$(
        echo "# $python"
        printf '%s\n' "bpy==$1.*" "${pins_for[$1]}"
        "$python" -c '
import sys, tomllib
project = tomllib.load(sys.stdin.buffer)["project"]
extras = (line for extra in sys.argv[1].split() for line in project["optional-dependencies"][extra])
print(*project["dependencies"], *extras, sep="\n")' "$extras" <"$root/pyproject.toml"
    )
    [ "$requirements" != "$(cat "$folder/installed.txt" 2>/dev/null)" ] || return 0
    "$python" -m venv --clear "$folder"
    echo "$requirements" >"$folder/wanted.txt"
    "$folder/bin/python" -m pip install -q --no-compile --disable-pip-version-check -r "$folder/wanted.txt"
    mv "$folder/wanted.txt" "$folder/installed.txt"
}

install_validator() {
    [ ! -d "$cache/node/node_modules/gltf-validator" ] || return 0
    npm install --silent --no-audit --no-fund --prefix "$cache/node" gltf-validator
}

# Writes the path of Godot to that file, or "none", which makes its tests skip without a second try.
install_godot() {
    (cd "$root" && python3 -B -m tests.godot.project) >"$1" || echo none >"$1"
}

# Godot comes after the system's packages, because both need apt's lock.
prepare_machine() {
    local version job pending=()
    mkdir -p "$cache"
    (
        install_system_packages
        install_validator
        [[ " ${steps[*]} " != *" slow-4.5 "* ]] || install_godot "$work/godot"
    ) &
    pending+=($!)
    for version in "${versions[@]}"; do
        prepare_environment "$version" &
        pending+=($!)
    done
    for job in "${pending[@]}"; do wait "$job"; done
}

# A new environment that sees a cached one's packages, which spares unpacking bpy again.
borrowing_environment() {
    local purelib='import sysconfig; print(sysconfig.get_path("purelib"))'
    "$cache/bpy-$1/bin/python" -m venv --without-pip "$2"
    "$cache/bpy-$1/bin/python" -c "$purelib" >"$("$2/bin/python" -c "$purelib")/borrowed.pth"
}
