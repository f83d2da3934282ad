# For the page and the metrics. Rows travel through NATS, and never through here.
apiVersion: v1
kind: Service
metadata:
  name: hinge
  labels: {app.kubernetes.io/name: hinge}
spec:
  clusterIP: None # so that DNS lists every worker
  publishNotReadyAddresses: true # a worker that is not ready must still be scraped
  selector: {app.kubernetes.io/name: hinge}
  ports:
    - {name: http, port: 8642, targetPort: http}
