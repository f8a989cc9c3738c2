name: Release

on:
  push:
    tags: ["v*"]
  # Builds the archives, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup update stable
      - run: cargo xtask package

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older image, so that the binary needs an older C library.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      CFLOW_WEB: required
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/cflow-cli${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable
      - run: cargo build --locked --release --package cflow-cli --target "$TARGET"
      - name: See that it starts, and has the tag's version
        run: |
          version=$("$PROGRAM" --version)
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$version" = "cflow-cli ${GITHUB_REF_NAME#v}" ]
      - name: Pack it
        run: |
          mkdir "cflow-$TARGET"
          cp "$PROGRAM" LICENSE README.md "cflow-$TARGET"
          tar -czf "cflow-$TARGET.tar.gz" "cflow-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: cflow-*.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [package, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum cflow-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag cflow-*.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
