---
# The built-in servers as they run with `slo` or `load_from`: a server, and a client that may be on another host.
# `open_loop` is the client for an slo. A server that listens on the network gets a password in SIDELAB_KEY.
postgres:
  server:
    files: [address.py]
    needs:
      space_mib: 1500
      path: &postgres_path [/usr/lib/postgresql/*/bin, /usr/pgsql-*/bin, /usr/lib/postgresql*/bin]
      programs:
        initdb: {debian: postgresql, redhat: postgresql-server, suse: postgresql-server}
        pgbench: &pgbench {debian: postgresql, redhat: postgresql-contrib, suse: postgresql-contrib}
    steps:
      prepare: ./database create
      # Only a user who can do nothing but the benchmark's queries may log in.
      setup: |
        "$SIDELAB_PYTHON" -BES address.py >address
        rm -rf data && cp -a fresh data
        echo "host postgres client all md5" >data/pg_hba.conf
        printf "listen_addresses = '%s'\nmax_connections = %s\n" "$(cat address)" $((2 * PARAM_CLIENTS + 10)) \
          >>data/postgresql.conf
        "$(dirname "$(readlink -f "$(command -v initdb)")")/postgres" --single -D data -c exit_on_error=on postgres <<SQL
        CREATE ROLE client LOGIN PASSWORD '${SIDELAB_KEY:-$(cat password)}'
        GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO client
        SQL
        sync
      service: exec ./database serve
      ready: exec pg_isready -h "$(cat address)" -p "$SIDELAB_PORT" -U client -d postgres
  closed_loop: &postgres_client
    files: [load.py]
    needs:
      path: *postgres_path
      programs: {pgbench: *pgbench}
    steps:
      run: exec "$SIDELAB_PYTHON" -BES load.py postgres "$PARAM_CLIENTS"
  open_loop:
    <<: *postgres_client
    unit: tps
    defaults: {clients: 128, seconds: 10}

nginx:
  server:
    files: [address.py]
    needs:
      path: [/usr/sbin]
      programs: {nginx: nginx}
    steps:
      setup: |
        "$SIDELAB_PYTHON" -BES address.py >address
        mkdir -p html
        head -c "$PARAM_BYTES" /dev/zero >html/file
        listen=$(sed '/:/s/.*/[&]/' address)
        sed "s/WORKERS/$SIDELAB_CPUS/; s/127.0.0.1:PORT/$listen:$SIDELAB_PORT/" nginx.conf.in >nginx.conf
      service: exec nginx -p "$PWD/" -c nginx.conf
      ready: &connects |
        "$SIDELAB_PYTHON" -BESc "import socket; socket.create_connection(('$(cat address)', $SIDELAB_PORT))"
  closed_loop:
    needs:
      programs:
        wrk: {debian: wrk, suse: wrk}
    steps:
      run: |
        threads=$((SIDELAB_CPUS < PARAM_CONNECTIONS ? SIDELAB_CPUS : PARAM_CONNECTIONS))
        exec wrk -t "$threads" -c "$PARAM_CONNECTIONS" -d "$PARAM_SECONDS" -s summary.lua \
          "http://$(echo "$SIDELAB_TARGET" | sed '/:/s/.*/[&]/'):$SIDELAB_PORT/file"
  open_loop:
    files: [arrivals.c, load.py]
    needs: &compiler
      programs: {cc: gcc}
      files:
        /usr/include/stdio.h: {debian: libc6-dev, redhat: glibc-devel, suse: glibc-devel}
    steps:
      prepare: &compile cc -O2 -pthread -o arrivals arrivals.c -lm
      run: exec "$SIDELAB_PYTHON" -BES load.py http "$PARAM_CONNECTIONS"
    defaults: {connections: 256, seconds: 10}

redis:
  server:
    files: [address.py]
    needs:
      path: [/usr/sbin]
      programs:
        redis-server: {debian: redis-server, redhat: redis, suse: redis}
    steps:
      setup: |
        "$SIDELAB_PYTHON" -BES address.py >address
        printf 'bind %s\nport %s\nsave ""\nappendonly no\n' "$(cat address)" "$SIDELAB_PORT" >redis.conf
        printf 'rename-command %s ""\n' CONFIG DEBUG MODULE SLAVEOF REPLICAOF MIGRATE EVAL SCRIPT >>redis.conf
        [ -z "${SIDELAB_KEY-}" ] || echo "requirepass $SIDELAB_KEY" >>redis.conf
      service: exec redis-server redis.conf
      ready: *connects
  closed_loop:
    needs:
      programs:
        redis-benchmark: {debian: redis-tools, redhat: redis, suse: redis}
    steps:
      run: |
        exec redis-benchmark -h "$SIDELAB_TARGET" -p "$SIDELAB_PORT" -a "$SIDELAB_KEY" -t set,get -r 100000 \
          -n "$PARAM_REQUESTS" -c "$PARAM_CLIENTS" --csv
  open_loop:
    files: [arrivals.c, load.py]
    needs: *compiler
    steps:
      prepare: *compile
      run: exec "$SIDELAB_PYTHON" -BES load.py redis "$PARAM_CLIENTS"
    defaults: {clients: 256, seconds: 10}
    unused: [requests]
    kinds: [GET, SET]
