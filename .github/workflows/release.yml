name: release
on:
  push:
    # A moving tag such as `v1` is no release of its own.
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: write

jobs:
  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: driver/package
        env:
          # `httpmut-drive init --ci` names this release's action in the workflows that it writes.
          HTTPMUT_ACTION: ${{ github.repository }}@${{ github.ref_name }}
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
