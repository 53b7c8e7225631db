# shellcheck shell=bash
# Shared by the scripts, which source it from the project's root.

# Open MPI refuses root, which is the only user of most containers.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# shellcheck disable=SC2034
build_packages=(g++ gfortran cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libboost-context-dev libfmt-dev zlib1g-dev libarchive-dev libeigen3-dev libmetis-dev libptscotch-dev libmumps-dev libopenblas0-openmp nlohmann-json3-dev)

has_gpu() { nvidia-smi -L >/dev/null 2>&1; }

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on, in the hope that the equivalents of these are installed: $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
