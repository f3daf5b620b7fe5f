# shellcheck shell=bash
# What quickstart, test and CI share. Sourced from the project's root.

# shellcheck disable=SC2034 # used by the scripts that source this
BUILD_PACKAGES=(build-essential autoconf automake pkg-config libhdf5-dev libyaml-dev libpng-dev libfftw3-dev zlib1g-dev)

# Installs those of the named Debian packages that are missing. Elsewhere, configure names what it lacks.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  if ! "${as_root[@]}" apt-get update -qq ||
    ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"; then
    echo "They could not be installed. Going on, in case a module or conda provides them." >&2
  fi
}

has_gpu() {
  nvidia-smi --list-gpus >/dev/null 2>&1
}

# build DIRECTORY [CONFIGURE FLAGS]
# Without a GPU the CUDA code would take minutes to compile and never run, so it is left out unless a flag names it.
build() {
  local directory=$1
  shift
  has_gpu || [[ $* == *cuda* ]] || set -- --without-cuda "$@"
  [[ -x configure ]] || autoreconf --install
  mkdir -p "$directory"
  (cd "$directory" && "$OLDPWD/configure" --quiet "$@")
  make -C "$directory" --no-print-directory -j "$(nproc)"
}
