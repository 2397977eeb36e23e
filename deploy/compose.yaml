# Put POSTGRES_PASSWORD (letters and digits), OUTSCRAPER_API_KEY and SNOWFLAKE_* in deploy/.env. No key file reaches the
# containers, so give the key itself in SNOWFLAKE_PRIVATE_KEY, as docs/running.md shows. Then:
#   docker compose -f deploy/compose.yaml up --build --detach
# For the app too, put REVIEW_PIPELINE_PUBLIC_URL there as well, and add `--profile app` before `up`.
name: review-pipeline

x-dagster: &dagster
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  environment: &environment
    DAGSTER_POSTGRES_URL: &postgres postgresql://dagster:${POSTGRES_PASSWORD:?}@postgres:5432/dagster
    REVIEW_PIPELINE_LOCK_DATABASE_URL: *postgres
    CODE_SERVER_SOCKET: &socket /srv/sockets/code
    # After 30 seconds without a heartbeat, as when the host sleeps, the code server would quit for good.
    DAGSTER_GRPC_PROXY_HEARTBEAT_TTL_SECONDS: "315360000"
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dagster]
      interval: 5s
      retries: 20
    volumes:
      - postgres:/var/lib/postgresql/data

  # Runs execute here, so only this service and the app get the secrets and the archive. It has no sign-in, so no port.
  code:
    <<: *dagster
    command: [dagster, code-server, start, --socket, *socket, --module-name, review_pipeline.definitions]
    env_file: .env
    volumes:
      - sockets:/srv/sockets
      - archive:/srv/archive
      - ./home:/srv/home
      - sign-in:/srv/home/data
      - reports:/srv/home/reports

  # It edits the home that `code` reads, and takes the same locks before it buys. A proxy on the host gives it HTTPS.
  app:
    <<: *dagster
    profiles: [app]
    command: [review-pipeline, ui, --external-dagster, --app-host, 0.0.0.0, --app-port, "8300"]
    env_file: .env
    environment:
      <<: *environment
      # Who may name a client's address. The host's proxy arrives from Docker's bridge, which lies in these ranges.
      FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
    ports:
      - 127.0.0.1:8300:8300
    volumes:
      - archive:/srv/archive
      - ./home:/srv/home
      - sign-in:/srv/home/data
      - reports:/srv/home/reports

  daemon:
    <<: *dagster
    command: [dagster-daemon, run, --workspace, workspace.yaml]
    volumes:
      - sockets:/srv/sockets

  # Dagster's web server behind our sign-in. The first line of its log is the link that signs a browser in.
  webserver:
    <<: *dagster
    command: [review-pipeline, webserver, --host, 0.0.0.0, --port, "3000", --workspace, workspace.yaml]
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - sockets:/srv/sockets
      - sign-in:/srv/home/data

volumes:
  postgres:
  archive:
  reports:
  sign-in:
  sockets:
