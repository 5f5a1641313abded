# This file has not been run yet. See docs/deployment.md.
x-erstwhile: &erstwhile
  build: .
  restart: unless-stopped
  environment:
    ERSTWHILE_DATABASE_URL: postgresql://erstwhile@postgres/erstwhile
    PGPASSWORD: ${POSTGRES_PASSWORD:?}  # In the URL, an @ or / would need escaping.
    ERSTWHILE_CHROMA_URL: http://chroma:8000
    ERSTWHILE_MODEL: ${ERSTWHILE_MODEL:-}
    ERSTWHILE_API_KEY: ${ERSTWHILE_API_KEY:-}
  depends_on:
    postgres: { condition: service_healthy }
    chroma: { condition: service_started }

services:
  serve:
    <<: *erstwhile
    command: serve --host 0.0.0.0 --no-worker
    ports: ["127.0.0.1:8765:8765"]

  worker:
    <<: *erstwhile
    command: worker

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: erstwhile
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username erstwhile
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]

  chroma:
    image: chromadb/chroma:1.5.9
    volumes: ["chroma:/data"]

volumes:
  postgres:
  chroma:
