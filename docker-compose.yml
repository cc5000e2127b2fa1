# docker compose up --build --detach --scale worker=2
# docker compose exec api cat /data/first-key
#
# Settings go in a file named .env beside this one. See docs/operations/compose.md.
name: foldwise

x-logging: &logging
  driver: json-file
  options:
    max-size: 100m

x-foldwise: &foldwise
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    FOLDWISE_DATABASE_URL: ${FOLDWISE_DATABASE_URL:-postgresql://foldwise:${POSTGRES_PASSWORD:-foldwise}@postgres:5432/foldwise}
    FOLDWISE_BROKER_URL: ${FOLDWISE_BROKER_URL:-redis://redis:6379/0}
  volumes:
    - data:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

x-service: &service
  <<: *foldwise
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  api:
    <<: *service
    command: ["foldwise", "api", "--host", "0.0.0.0", "--port", "8000"]
    mem_limit: ${API_MEMORY:-12g}
    ports:
      - "${PUBLISH:-8000}:8000"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          api = HTTPConnection("127.0.0.1", 8000, timeout=5)
          api.request("GET", "/healthz")
          raise SystemExit(api.getresponse().status != 200)
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *service
    command: ["foldwise", "worker", "--workers", "${WORKER_PROCESSES:-2}"]
    mem_limit: ${WORKER_MEMORY:-20g}
    healthcheck:
      test: ["CMD", "foldwise", "worker-health"]
      interval: 30s
      timeout: 20s
      start_period: 60s

  migrate:
    <<: *foldwise
    # The key goes to a file, to keep it out of the logs. The file may be deleted, so another says that it was made.
    command:
      - sh
      - -ec
      - |
        foldwise migrate
        umask 077
        [ -s /data/first-key ] || [ -e /data/.first-key-made ] || foldwise keys create > /data/first-key
        touch /data/.first-key-made
        echo "To read the first key: docker compose exec api cat /data/first-key"
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15.14-bookworm
    command: ["postgres", "-c", "max_connections=300"]
    environment:
      POSTGRES_USER: foldwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-foldwise}
      POSTGRES_DB: foldwise
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    restart: unless-stopped
    stop_grace_period: 60s
    logging: *logging
    healthcheck:
      # Over TCP, because the server that sets up a new volume already answers on the socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--port", "5432", "--username", "foldwise"]
      interval: 5s
      timeout: 5s
      start_period: 60s

  redis:
    image: redis:7.2.11-bookworm
    # It holds only wake-ups, which the workers send again, so it keeps nothing on disk.
    command: ["redis-server", "--save", "", "--appendonly", "no"]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: ["CMD", "redis-cli", "-h", "127.0.0.1", "-p", "6379", "-e", "ping"]
      interval: 5s
      timeout: 5s

volumes:
  data:
  postgres:
