name: Oracle Free

on:
  workflow_dispatch:
  pull_request:
    paths: ['shared/connectors/oracle/**', 'shared/connectors/sql/**', 'test/**/oracle*', 'test/support/oracle/**']
  schedule:
    - cron: '17 3 * * 1'

permissions:
  contents: read

jobs:
  oracle:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    services:
      oracle:
        # The slim images leave out Spatial and Workspace Manager.
        image: gvenzl/oracle-free:23-full-faststart
        env:
          ORACLE_PASSWORD: barge_test_1
        ports: ['1521:1521']
        options: --health-cmd healthcheck.sh --health-interval 10s --health-timeout 5s --health-retries 40
    env:
      BARGE_TEST_ORACLE_URL: oracle://barge_admin:barge_test_1@127.0.0.1:1521/FREEPDB1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - name: Create the account that makes each test's users
        run: docker exec -i ${{ job.services.oracle.id }} sqlplus -s / as sysdba < infra/oracle-admin.sql
      - run: npm ci
      - run: npm run build
      - run: npx vitest run oracle --no-file-parallelism --testTimeout 600000
