# Builds the command, a wheel and the sdist on each platform, and drafts a release of them for a tag such as v0.2.0.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, so that the files run on as many systems as possible.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-14, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: cargo xtask dist
      - name: Try the command and the wheel
        run: |
          target/release/sch mds example:iris
          python -m pip install target/dist/*.whl
          python -c "import schoenberg; print(schoenberg.pairwise(['cat', 'hat']))"
      - name: Keep one copy of the sdist
        if: matrix.os != 'ubuntu-22.04'
        run: rm target/dist/schoenberg-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
