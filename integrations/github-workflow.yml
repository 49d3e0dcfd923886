# Copy this to .github/workflows/sluice.yml, and name the repository and commit that you take
# sluice from.
name: sluice

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The base, and every commit since, are read too.
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/sluice@COMMIT
