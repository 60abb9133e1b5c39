# Builds what a release consists of, runs a fit with each piece, and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  PYTHON: python

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of machine, so that it can be run there. Linux's is an old one, since
        # the command needs a C library no older than its builder's.
        include:
          - { platform: linux-x86_64, runner: ubuntu-22.04 }
          - { platform: linux-aarch64, runner: ubuntu-22.04-arm }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
      # The oldest Python that the abi3 wheel serves.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"

      # A runner's own Rust may be older than Cargo.toml requires.
      - run: rustup update stable && rustup default stable

      - name: Build the command
        run: |
          cargo build --release --locked --package kleave-cli
          command=kleave${{ runner.os == 'Windows' && '.exe' || '' }}
          .ci/smoke command "target/release/$command"
          mkdir dist
          tar -czf "dist/kleave-${{ matrix.platform }}.tar.gz" LICENSE-APACHE LICENSE-MIT -C target/release "$command"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --locked --out dist --target-dir target/wheel
      - run: .ci/smoke package dist/*.whl

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - run: rustup update stable && rustup default stable
      - run: .ci/smoke package dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
