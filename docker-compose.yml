# One machine:  docker compose up
# A cluster:    docker compose --profile cluster up api worker   (docs/cluster.md has its variables)

x-wavewords: &wavewords
  build: .
  read_only: true
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-cluster: &cluster
  <<: *wavewords
  profiles: [cluster]
  depends_on: [valkey]
  environment:
    WAVEWORDS_MODELS: ${WAVEWORDS_S3_URL:-s3://wavewords/models}
    WAVEWORDS_BROKER_URL: redis://valkey:6379/0
    WAVEWORDS_ADMIN_KEY:
    WAVEWORDS_CLASSIFY_KEY:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ENDPOINT_URL:
    AWS_REGION:

services:
  wavewords:
    <<: *wavewords
    image: wavewords # here alone: services that build one tag at the same time collide
    ports: ["8000:8000"]
    environment:
      # With no admin key set, one is made: docker compose exec wavewords cat /models/.admin-key
      WAVEWORDS_ADMIN_KEY:
      WAVEWORDS_CLASSIFY_KEY:
      WAVEWORDS_DEMO:
    volumes:
      - models:/models
      - scratch:/scratch

  api:
    <<: *cluster
    ports: ["8001-8002:8000"]
    deploy: { replicas: 2 }

  worker:
    <<: *cluster
    command: [worker]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

  valkey:
    image: valkey/valkey:8-alpine
    profiles: [cluster]
    # Jobs live in the store, so the broker need keep nothing.
    command: [valkey-server, --save, ""]
    restart: unless-stopped

volumes:
  models:
  scratch:
