name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        script: [test, 'test:deploy']
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      # The scripts take MinIO and the Kubernetes tools from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm run ${{ matrix.script }}

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      BARGE_API_TOKEN: throwaway-token-for-this-job
    steps:
      - uses: actions/checkout@v4
      - run: docker compose -f infra/compose.yaml up --build --wait
      - name: Copy a table
        run: |
          docker compose -f infra/compose.yaml exec -T planner sh -c 'cat > /tmp/job.yaml && barge submit /tmp/job.yaml --wait' <<'JOB'
          { source: shop, target: warehouse, tables: [orders] }
          JOB
      - if: failure()
        run: docker compose -f infra/compose.yaml logs
