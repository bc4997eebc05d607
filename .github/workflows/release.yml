# A tag such as v0.2.0 makes a draft release. See docs/updating.md for the key.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  JARVIS_RELEASE_FEED: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download/feed.json
  JARVIS_RELEASE_KEY: ${{ vars.RELEASE_PUBLIC_KEY }}

jobs:
  package:
    strategy:
      matrix:
        include:
          # The container's glibc is the oldest that the packages will run on.
          - { name: linux-x86, runner: ubuntu-24.04, container: "rust:1.95-bookworm", flags: "" }
          - { name: linux-x86-core, runner: ubuntu-24.04, container: "rust:1.95-bookworm", flags: --core }
          - { name: linux-arm, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm", flags: "" }
          - { name: macos, runner: macos-14, container: "", flags: --desktop-app }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package ${{ matrix.flags }} packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: packages

  # Windows gets the Debian package, under WSL.
  windows:
    needs: package
    runs-on: windows-2025
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: linux-x86
      - run: wsl --install --distribution Debian --no-launch
      - run: wsl --distribution Debian --user root --exec sh -c 'apt-get update && apt-get install --yes ./*.deb && jarvis demo'

  publish:
    needs: [package, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - run: sudo apt-get update && sudo apt-get install --yes minisign
      - name: Sign the feed
        env:
          SECRET_KEY: ${{ secrets.RELEASE_SECRET_KEY }}
        run: |
          scripts/lib/release.py feed "${GITHUB_REF_NAME#v}" packages >packages/feed.json
          (umask 077 && printf '%s\n' "$SECRET_KEY" >"$RUNNER_TEMP/release.key")
          minisign -S -s "$RUNNER_TEMP/release.key" -m packages/feed.json
          minisign -V -P "$JARVIS_RELEASE_KEY" -m packages/feed.json
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes packages/*
