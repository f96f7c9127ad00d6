# A tag vX.Y.Z makes a draft release. A manual run only builds and tests the archives.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Debian 12 has an older glibc than the runners, so its binaries run on more systems.
          - {runner: ubuntu-24.04, image: "rust:1-bookworm"}
          - {runner: ubuntu-24.04-arm, image: "rust:1-bookworm"}
          - {runner: macos-15-intel, image: ""}
          - {runner: macos-15, image: ""}
    runs-on: ${{ matrix.runner }}
    container:
      image: ${{ matrix.image }}
      # For the rehearsal's network namespace.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - if: runner.os == 'Linux'
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends iproute2 libprotobuf-dev protobuf-compiler python3
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: runner.os == 'macOS'
        run: brew install protobuf
      - name: Install the Rust that Cargo.toml names
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --no-self-update
          rustup default "$version"
      - name: Check the tag
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: scripts/package dist
      - run: scripts/test-install archive dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
