# A worker that scores and never trains. It serves the pinned model, or else the
# newest: from a trainer on the same broker, or from `hinge model put`.
# Start as many as the load needs.
roles: [score]
nats:
  url: ${NATS_URL:-nats://127.0.0.1:4222}
http:
  listen: ${HINGE_HTTP:-127.0.0.1:8643} # beside a trainer's page on 8642
