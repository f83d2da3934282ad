# A broker to try hinge with: one node, which asks for no credentials.
apiVersion: v1
kind: Service
metadata:
  name: hinge-nats
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: hinge-nats}
  ports:
    - {name: client, port: 4222, targetPort: client}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hinge-nats
spec:
  serviceName: hinge-nats
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: hinge-nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hinge-nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.15
          args: [--jetstream, --store_dir=/data, --port=4222, --http_port=8222]
          env:
            - {name: GOMEMLIMIT, value: 900MiB}
          ports:
            - {name: client, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
