# No token is stored. Before the first release:
# - Create the environments `pypi` and `npm` in the repository's settings.
# - On PyPI, add this workflow as the pending trusted publisher of cflow-cli.
# - npm trusts a workflow only for a package that exists. Publish the six tarballs of a manual run
#   by hand, and then add this workflow to each as its trusted publisher.
name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tries the packages, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  crates:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup update stable
      - run: cargo xtask package --crates

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup update stable
      - name: Build the packages, and try each as installed
        run: cargo xtask package
      - name: See that it has the tag's version
        if: github.ref_type == 'tag'
        run: test "$(target/packages/bin/cflow-cli --version)" = "cflow-cli ${GITHUB_REF_NAME#v}"
      - name: Pack the same binary as an archive
        run: |
          mkdir "cflow-$TARGET"
          cp target/packages/bin/* LICENSE README.md "cflow-$TARGET"
          tar -czf "target/packages/cflow-$TARGET.tar.gz" "cflow-$TARGET"
      - name: Keep one copy of the launcher
        if: matrix.os != 'ubuntu-24.04'
        run: rm target/packages/cflow-cli-[0-9]*.tgz
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: target/packages/cflow*
          if-no-files-found: error

  # The jobs that can publish build nothing, and run none of the project's code.
  pypi:
    if: github.event_name == 'push'
    needs: [crates, build]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: pipx run uv==0.13.15 publish --trusted-publishing always ./*.whl

  npm:
    if: github.event_name == 'push'
    needs: [crates, build]
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      # Trusted publishing needs npm 11.5.1, which older versions of Node do not bring.
      - uses: actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0
        with:
          node-version: 24
          package-manager-cache: false
      # The launcher comes last, so that nobody installs it before its binary is there.
      - name: Publish each package that an earlier try did not
        run: |
          version=${GITHUB_REF_NAME#v}
          for tarball in cflow-cli-[a-z]*.tgz "cflow-cli-$version.tgz"; do
            name=${tarball%"-$version.tgz"}
            if [ "$(npm view "$name@$version" version 2>/dev/null)" != "$version" ]; then
              npm publish "./$tarball"
            fi
          done

  github:
    if: github.event_name == 'push'
    needs: [crates, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: sha256sum cflow* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag cflow* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
