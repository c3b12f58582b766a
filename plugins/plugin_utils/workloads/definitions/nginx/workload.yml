---
description: wrk fetches a small file from a private nginx on loopback.
parameters:
  connections: {type: integer, least: 1, default: 64, description: Connections.}
  bytes: {type: integer, default: 4096, description: The file's size.}
  seconds: {type: integer, least: 1, default: 15, description: How long each repeat lasts.}
needs:
  path: [/usr/sbin]
  programs:
    nginx: nginx
    wrk: {debian: wrk, suse: wrk}
unprivileged: true
warmup: 1
repeats: 2
steps:
  linux:
    setup: |
      mkdir -p html
      head -c "$PARAM_BYTES" /dev/zero >html/file
      sed "s/WORKERS/$SIDELAB_CPUS/; s/PORT/$SIDELAB_PORT/" nginx.conf.in >nginx.conf
    service: exec nginx -p "$PWD/" -c nginx.conf
    ready: |
      "$SIDELAB_PYTHON" -BESc "import socket; socket.create_connection(('127.0.0.1', $SIDELAB_PORT))"
    run: |
      threads=$((SIDELAB_CPUS < PARAM_CONNECTIONS ? SIDELAB_CPUS : PARAM_CONNECTIONS))
      exec wrk -t "$threads" -c "$PARAM_CONNECTIONS" -d "$PARAM_SECONDS" -s summary.lua \
        "http://127.0.0.1:$SIDELAB_PORT/file"
metrics:
  - {name: requests, unit: req/s, better: higher, pattern: '^Requests/sec:\s+(\S+)'}
  - {name: p99 latency, unit: ms, better: lower, pattern: '^p99 = (\S+) ms'}
