# A tag such as v0.1.0 makes a draft release, with a program and a wheel for each system.
# Started by hand, it builds and tries them, and releases nothing.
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

jobs:
  audit:
    uses: ./.github/workflows/audit.yml

  crates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid pasteup | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: tests/install

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs a glibc no older than its builder's.
          - { os: ubuntu-22.04, system: linux-x86_64 }
          - { os: macos-latest, system: macos-arm64 }
          - { os: windows-latest, system: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    env:
      NAME: pasteup-${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: rustup update stable && rustup default stable
      - run: cargo install --locked --path . --root "$NAME"
      - name: Try the program, and pack it
        run: |
          cp LICENSE NOTICE README.md "$NAME"
          mkdir dist "$NAME/completions"
          for shell in bash fish powershell zsh; do
            "$NAME/bin/pasteup" completions "$shell" > "$NAME/completions/pasteup.$shell"
          done
          (cd "$RUNNER_TEMP" && "$OLDPWD/$NAME/bin/pasteup" run example:mosaic --batches 1 --out program)
          tar --exclude '.crates*' -czf "dist/$NAME.tar.gz" "$NAME"
      # Its container writes as root, so it comes after the program's build.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          python -m pasteup run example:mosaic --batches 1 --out wheel
          diff -r --exclude '.*' program wheel
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [audit, build, crates]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum pasteup* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes pasteup* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
