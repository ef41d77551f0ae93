# Builds and tests every platform. A tag vX.Y.Z also publishes the tarballs that were tested.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - name: The tag names the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - run: npm test

  # One machine builds every package around one guest, so that a snapshot restores exactly on any of them.
  pack:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - run: >-
          apt-get update && apt-get install -y --no-install-recommends
          clang-19 llvm-19 wasi-libc libclang-rt-19-dev-wasm32 python3-venv
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: npm run release -- all
      - uses: actions/upload-artifact@v4
        with:
          name: binaries
          path: target/binaries
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages
          if-no-files-found: error

  test:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
        target:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { platform: linux-x64-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04 }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.target.runner }}
    env:
      SANDKEEP_PACKAGES: target/packages
      TESTS: >-
        node scripts/build.mjs js && npm run test:native &&
        npx vitest run --project addon __test__/core __test__/durable __test__/package/install.test.ts
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/packages
      - uses: actions/download-artifact@v5
        with:
          name: binaries
          path: npm
      - name: Test
        if: ${{ !endsWith(matrix.target.platform, '-musl') }}
        run: sh -c "$TESTS"
      - name: Test on Alpine
        if: endsWith(matrix.target.platform, '-musl')
        run: docker run --rm -e CI -e SANDKEEP_PACKAGES -v "$PWD:/sandkeep" -w /sandkeep node:${{ matrix.node }}-alpine sh -c "$TESTS"

  deploy:
    needs: pack
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/packages
      - name: Let bubblewrap make its namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci && npm run test:binaries && npm run test:deploy && npm run test:web
        env:
          SANDKEEP_PACKAGES: target/packages

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - run: npm ci && npm run test:source

  publish:
    if: github.ref_type == 'tag'
    needs: [check, test, deploy, source]
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/checkout@v5
      # Trusted publishing needs npm 11.5.1, which Node 24 has.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/packages
      - run: node scripts/publish.mjs target/packages
