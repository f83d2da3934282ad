apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hinge
spec:
  maxUnavailable: 1
  # No worker is ready while the broker is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: hinge}
