name: httpmut
on:
  pull_request:
  # A run on the default branch fills the cache that pull requests start from.
  push:
    branches: [main, master]
permissions:
  contents: read

jobs:
  httpmut:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      # The tests get no network under httpmut, so this step must fetch all that they need.
      - run: INSTALL
      - uses: ACTION
