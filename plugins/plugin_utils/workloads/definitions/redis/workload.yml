---
description: redis-benchmark against a private Redis server on loopback, with nothing saved to disk.
parameters:
  requests: {type: integer, least: 1, default: 500000, description: Requests of each kind in a repeat.}
  clients: {type: integer, least: 1, default: 50, description: Connections.}
needs:
  path: [/usr/sbin]
  programs:
    redis-server: {debian: redis-server, redhat: redis, suse: redis}
    redis-benchmark: {debian: redis-tools, redhat: redis, suse: redis}
unprivileged: true
warmup: 1
repeats: 3
steps:
  linux:
    check: |
      case $(redis-benchmark --version 2>&1 | head -n 1) in
      *" "[1-5].* | *" 6.0."* | Invalid*) echo "its Redis is older than 6.2, and reports no latencies"; exit 1 ;;
      esac
    # Every local user can reach loopback, so the commands that reach beyond the data are taken away.
    setup: |
      printf 'bind 127.0.0.1\nport %s\nsave ""\nappendonly no\n' "$SIDELAB_PORT" >redis.conf
      printf 'rename-command %s ""\n' CONFIG DEBUG MODULE SLAVEOF REPLICAOF MIGRATE EVAL SCRIPT >>redis.conf
    service: exec redis-server redis.conf
    ready: '[ "$(redis-cli -p "$SIDELAB_PORT" ping)" = PONG ]'
    run: exec redis-benchmark -p "$SIDELAB_PORT" -t set,get -r 100000 -n "$PARAM_REQUESTS" -c "$PARAM_CLIENTS" --csv
# After the test's name: rps, then the mean, least, p50, p95 and p99 latency. Redis 6.2 added the latencies.
metrics:
  - {name: GET, unit: req/s, better: higher, pattern: '^"GET","([\d.]+)"'}
  - {name: GET p99 latency, unit: ms, better: lower, pattern: '^"GET"(?:,"[^"]*"){5},"([\d.]+)"'}
  - {name: SET, unit: req/s, better: higher, pattern: '^"SET","([\d.]+)"'}
  - {name: SET p99 latency, unit: ms, better: lower, pattern: '^"SET"(?:,"[^"]*"){5},"([\d.]+)"'}
