# One realm on three nodes, with PostgreSQL and NATS, on one Linux host. docs/nodes.md says how to run it.
#
# All five share the host's network, because a client must reach each node itself, over TCP and UDP. PostgreSQL and NATS
# listen on loopback only, which is why they need no TLS here.
name: hotbay

x-node: &node
  image: hotbay
  network_mode: host
  restart: unless-stopped
  # SIGTERM drains a node and then saves, within 30 seconds.
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  entrypoint: [hotbay, serve, /game]
  environment:
    HOTBAY_TOKEN: ${HOTBAY_TOKEN:?set it to the operator's token}
    PGPASSWORD: ${PGPASSWORD:?set it to a password for PostgreSQL}
  healthcheck:
    test: [CMD, hotbay, status]
    interval: 5s
    start_period: 5m
  depends_on:
    postgres: {condition: service_healthy}
    nats: {condition: service_started}

services:
  a:
    <<: *node
    command: [--node, a, --http, ":7700", --kcp, ":7700", --admin, "127.0.0.1:7701", --node-url, "${PUBLIC_URL:-http://127.0.0.1}:7700"]
    volumes: ["${GAME:?set it to the folder of a built game}:/game:ro", a:/data]
  b:
    <<: *node
    command: [--node, b, --http, ":7710", --kcp, ":7710", --admin, "127.0.0.1:7711", --node-url, "${PUBLIC_URL:-http://127.0.0.1}:7710"]
    volumes: ["${GAME:?set it to the folder of a built game}:/game:ro", b:/data]
  c:
    <<: *node
    command: [--node, c, --http, ":7720", --kcp, ":7720", --admin, "127.0.0.1:7721", --node-url, "${PUBLIC_URL:-http://127.0.0.1}:7720"]
    volumes: ["${GAME:?set it to the folder of a built game}:/game:ro", c:/data]

  postgres:
    image: postgres:17
    network_mode: host
    restart: unless-stopped
    command: [postgres, -c, listen_addresses=127.0.0.1]
    environment:
      POSTGRES_USER: hotbay
      POSTGRES_PASSWORD: ${PGPASSWORD:?set it to a password for PostgreSQL}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, hotbay]
      interval: 2s
      start_period: 1m
    volumes: [postgres:/var/lib/postgresql/data]

  nats:
    image: nats:2
    network_mode: host
    restart: unless-stopped
    command: [--addr, 127.0.0.1]

volumes:
  a:
  b:
  c:
  postgres:
