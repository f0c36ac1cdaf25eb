# Checks the dependencies against RustSec's advisories, which change without a commit, and deny.toml.
name: Audit

on:
  push:
    paths: ["**/Cargo.lock", "**/Cargo.toml", deny.toml]
  schedule:
    - cron: "17 5 * * 1"
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
