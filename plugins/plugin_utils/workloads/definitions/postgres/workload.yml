---
description: pgbench against a private PostgreSQL server on loopback.
parameters:
  mode: {default: read_only, choices: [read_only, read_write], description: Selects alone or TPC-B-like transactions.}
  scale: {type: integer, least: 1, default: 20, description: The database's size in units of about 15 MiB.}
  clients: {type: integer, least: 1, default: 16, description: Connections.}
  seconds: {type: integer, least: 1, default: 20, description: How long each repeat lasts.}
needs:
  space_mib: 1500
  path: [/usr/lib/postgresql/*/bin, /usr/pgsql-*/bin, /usr/lib/postgresql*/bin]
  programs:
    initdb: {debian: postgresql, redhat: postgresql-server, suse: postgresql-server}
    pgbench: {debian: postgresql, redhat: postgresql-contrib, suse: postgresql-contrib}
unprivileged: true
warmup: 1
repeats: 2
steps:
  linux:
    prepare: exec ./database create
    # Each trial starts from the same data, whatever the last one wrote.
    setup: rm -rf data && cp -a fresh data && sync
    service: exec ./database serve
    ready: exec ./database ready
    run: exec ./database load
metrics:
  - {name: transactions, unit: tps, better: higher, pattern: '^tps = ([\d.]+)'}
  - {name: p99 latency, unit: ms, better: lower, pattern: '^p99 = (\S+) ms'}
