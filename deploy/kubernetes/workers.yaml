# One of these trains, and all of them score. They keep nothing on their own disks.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hinge
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: hinge}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hinge}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20 # a worker hands over within 10 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # A standby on the trainer's node would be lost with it.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hinge}
      containers:
        - name: worker
          image: hinge
          args: [run, --config=/etc/hinge/hinge.yaml]
          ports:
            - {name: http, containerPort: 8642}
          # /healthz stays up through a broker's outage, which a restart would not mend.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Any worker may become the trainer, so each asks for all of its memory.
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hinge, readOnly: true}
            - {name: tmp, mountPath: /tmp} # for commands given with kubectl exec
      volumes:
        - name: config
          configMap: {name: hinge}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
