# docs/deployment.md says how to start this.
name: eigengate

x-eigengate: &eigengate
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    models: {condition: service_completed_successfully}
  volumes:
    - ${MODELS_DIR:-./models}:/models:ro

x-backing: &backing
  EIGENGATE_DATABASE: postgresql://eigengate@postgres:5432/eigengate
  # Outside the URL, so that a password may hold any character.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random text}
  EIGENGATE_SEALING_KEY: ${EIGENGATE_SEALING_KEY:?set EIGENGATE_SEALING_KEY to 64 random hex digits}
  EIGENGATE_REDIS: redis://redis:6379/0
  EIGENGATE_MODELS: /models
  # The models service has done that.
  EIGENGATE_PULL: "false"

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: eigengate
      POSTGRES_DB: eigengate
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, eigengate]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # Erasure could not follow the cache to a disk.
    command: >-
      redis-server --save "" --appendonly no --maxmemory 1gb --maxmemory-policy allkeys-lru
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  # Runs once before the server and the worker, so that both find the same models.
  models:
    build: .
    init: true
    # A failed pull must not keep them from starting.
    entrypoint: [sh, -c, "eigengate models pull || true"]
    environment:
      EIGENGATE_MODELS: /models
      HF_ENDPOINT: ${HF_ENDPOINT:-}
    # The folder belongs to a user of the host, so the image's own user could not write in it.
    user: root
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ${MODELS_DIR:-./models}:/models

  server:
    <<: *eigengate
    command: [serve, --no-worker]
    environment:
      <<: *backing
      EIGENGATE_API_KEY: ${EIGENGATE_API_KEY:?set EIGENGATE_API_KEY to 16 or more random characters}
      EIGENGATE_HOST: 0.0.0.0
      EIGENGATE_PORT: "50051"
      EIGENGATE_HTTP_PORT: "8080"
      # Safe only while the ports below stay on the host's loopback.
      EIGENGATE_ALLOW_PLAINTEXT: "true"
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, sys;
          probe = http.client.HTTPConnection('127.0.0.1:8080', timeout=4);
          probe.request('GET', '/readyz');
          sys.exit(probe.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *eigengate
    command: [worker]
    environment:
      <<: *backing
      EIGENGATE_HEARTBEAT: /data/heartbeat
    healthcheck:
      # The worker touches the file each second, for as long as all its tasks work.
      test:
        - CMD
        - python
        - -c
        - >-
          import os, sys, time;
          sys.exit(time.time() - os.path.getmtime(os.environ['EIGENGATE_HEARTBEAT']) > 10)
      interval: 10s
      timeout: 5s
      start_period: 60s

volumes:
  database:
