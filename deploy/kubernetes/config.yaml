# Workers read this at start: after a change, kubectl rollout restart deployment/hinge.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hinge
data:
  hinge.yaml: |
    nats:
      url: nats://hinge-nats:4222
    http:
      listen: ":8642"
    # These fit the memory limit in workers.yaml. Change them together.
    limits:
      state_bytes: 512MiB
      decoded_bytes: 64MiB
