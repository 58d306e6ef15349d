name: Release

on:
  push:
    tags: ["v*"]

jobs:
  build:
    strategy:
      matrix:
        include:
          # The container keeps the oldest glibc that the binary needs at 2.35, whatever the runner has.
          - { os: ubuntu-latest, container: "ubuntu:22.04" }
          - { os: macos-latest }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - if: matrix.container
        run: apt-get update && apt-get install -y build-essential curl git python3-pip python3-venv
      - uses: actions/checkout@v4
      - if: matrix.container
        run: git config --global --add safe.directory "*" && pip install maturin
      - if: ${{ !matrix.container }}
        run: pipx install maturin
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo xtask dist
      - if: matrix.container
        run: packaging/check.sh
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
