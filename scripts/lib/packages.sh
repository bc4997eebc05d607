# shellcheck shell=bash
# System packages, through apt or Homebrew. Only what is missing is installed.

on_macos() { [ "$(uname -s)" = Darwin ]; }

has_python_module() {
    python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$1" 2>/dev/null
}

has_deb() { dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }

# Whether what a package provides is here, however it was installed.
provided() {
    case "$1" in
    build-essential) have cc && have c++ && have make ;;
    nodejs) have node ;;
    tesseract-ocr) have tesseract ;;
    libasound2-dev) pkg-config --exists alsa 2>/dev/null ;;
    libxkbcommon-dev) pkg-config --exists xkbcommon 2>/dev/null ;;
    python3-pip) has_python_module pip ;;
    python3-venv) has_python_module ensurepip ;;
    # Apple's own python3 is too old for the tests' tools.
    python) python3 -c 'import pip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ;;
    postgresql*) postgres_programs >/dev/null ;;
    bsdutils) have script ;;
    procps) have ps ;;
    util-linux) have prlimit ;;
    xvfb) have Xvfb ;;
    pulseaudio-utils) have pactl ;;
    ca-certificates | lib*-dev | fonts-*) has_deb "$1" || ! have dpkg-query ;;
    *) have "$1" ;;
    esac
}

install_packages() {
    local package missing=()
    for package in "$@"; do
        provided "$package" || missing+=("$package")
    done
    [ "${#missing[@]}" -gt 0 ] || return 0
    say "installing ${missing[*]}"
    if on_macos; then
        have brew || fail "Homebrew is needed for ${missing[*]}; install it from https://brew.sh and run this again"
        brew install "${missing[@]}"
    elif have apt-get; then
        apt_install "${missing[@]}"
    else
        fail "this system has no apt; install its equivalents of ${missing[*]} and run this again"
    fi
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    if [ "$(id -u)" -ne 0 ]; then
        have sudo || fail "there is no sudo; as root, run: apt-get install $*"
        apt=(sudo "${apt[@]}")
    fi
    # One broken third-party source fails the update, while the lists that matter are fine.
    "${apt[@]}" update || say "apt-get update failed; trying with the lists at hand"
    "${apt[@]}" install --yes --no-install-recommends --no-remove "$@"
}

require_packages() {
    install_packages "$@" || fail "the packages could not be installed; mend the cause above and run this again"
}

install_core_build_packages() {
    if on_macos; then
        if [ -x /opt/homebrew/bin/brew ]; then PATH="/opt/homebrew/bin:$PATH"; fi
        xcode-select --print-path >/dev/null 2>&1 ||
            fail "Apple's compiler is missing; run xcode-select --install, then this again"
        require_packages cmake pkg-config python
    else
        require_packages build-essential cmake clang libclang-dev pkg-config python3 python3-pip python3-venv curl \
            ca-certificates
    fi
}

install_build_packages() {
    install_core_build_packages
    if on_macos; then
        require_packages espeak-ng tesseract
    else
        require_packages libasound2-dev libxkbcommon-dev espeak-ng tesseract-ocr git
    fi
}
