# Three Core nodes, PostgreSQL, Qdrant and a TLS proxy. See docs/deploying.md.
name: jarvis

x-node: &node
  image: jarvis-core
  build: ..
  restart: unless-stopped
  init: true
  # A node hands its Sessions over before it goes.
  stop_grace_period: 30s
  environment:
    JARVIS_CLUSTER: /cluster.toml
    JARVIS_DATABASE_URL: postgres://jarvis:${DATABASE_PASSWORD:?set it in .env}@postgres/jarvis
    JARVIS_OWNER_PASSWORD: ${OWNER_PASSWORD:?set it in .env}
    JARVIS__GATEWAY__ALLOWED_ORIGINS: '["https://${DOMAIN:?set it in .env}"]'
    JARVIS__MEMORY__INDEX__URL: http://qdrant:6334
    JARVIS__MEMORY__INDEX__API_KEY: ${INDEX_KEY:?set it in .env}
  configs:
    - source: cluster
      target: /cluster.toml
  # One home, so that an MCP server is added once.
  volumes:
    - home:/data
    - models:/models
  depends_on:
    postgres:
      condition: service_healthy
    qdrant:
      condition: service_started

services:
  a:
    <<: *node
    command: [core, --node, a]
    ports: ["7431:7431"]
  b:
    <<: *node
    command: [core, --node, b]
    ports: ["7432:7432"]
  c:
    <<: *node
    command: [core, --node, c]
    ports: ["7433:7433"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: jarvis
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, jarvis]
      interval: 5s

  qdrant:
    image: qdrant/qdrant:v1.16
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${INDEX_KEY}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data

configs:
  # These names serve inside Compose. A Bridge is given a published port instead, by `pair --address`.
  cluster:
    content: |
      nodes.a = { gateway = "0.0.0.0:7412", link = "0.0.0.0:7431", advertise = "a:7431" }
      nodes.b = { gateway = "0.0.0.0:7412", link = "0.0.0.0:7432", advertise = "b:7432" }
      nodes.c = { gateway = "0.0.0.0:7412", link = "0.0.0.0:7433", advertise = "c:7433" }

volumes:
  home:
  models:
  postgres:
  qdrant:
  caddy:
