# `docker compose up` streams real flights through two workers and prints the predictions.
# `docker compose up --scale worker=4` adds scorers. docs/deployment.md says more.
name: hinge

x-hinge: &hinge
  build: .
  environment:
    NATS_URL: nats://nats:4222
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-client: &client
  <<: *hinge
  depends_on:
    worker: {condition: service_healthy}

services:
  nats:
    image: nats:2.15
    command: [--jetstream, --store_dir=/data]
    volumes: ["nats:/data"]
    ports: ["127.0.0.1:4222:4222"]
    restart: unless-stopped

  # One of these trains, and all of them score.
  worker:
    <<: *hinge
    command: [run, "--set=http.listen=0.0.0.0:8642", --set=labels.wait=10m, --set=pool=auto]
    deploy: {replicas: 2}
    depends_on: [nats]
    ports: ["127.0.0.1::8642"] # `docker compose port worker 8642` says where the page is
    healthcheck:
      test: [CMD, /hinge, health, "--set=http.listen=0.0.0.0:8642"]
      interval: 5s
      timeout: 6s
      start_period: 30s
    stop_grace_period: 15s
    restart: unless-stopped

  flights:
    <<: *client
    command: [send, /flights.csv.gz, --to=score, --rate=50]

  # A little slower, so that a flight is scored before its outcome is known.
  outcomes:
    <<: *client
    command: [send, /flights.csv.gz, --to=labels, --rate=45]

  predictions:
    <<: *client
    command: [tail, predictions, --format=json]

volumes:
  nats:
