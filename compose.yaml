services:
  sightline:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    ports: ["4747:4747"]
    environment:
      SIGHTLINE_DATABASE_URL: postgres://sightline@postgres/sightline
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      SIGHTLINE_TOKEN: ${SIGHTLINE_TOKEN:?choose a token for the owner}
      SIGHTLINE_ALLOWED_HOSTS: ${SIGHTLINE_ALLOWED_HOSTS:-}
      SIGHTLINE_LOG_FORMAT: json
    depends_on:
      postgres: { condition: service_healthy }
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sightline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sightline]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql/data"]

volumes:
  database:
