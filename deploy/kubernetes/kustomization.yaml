# kubectl apply -k deploy/kubernetes. docs/deployment.md says more.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - config.yaml
  - workers.yaml
  - service.yaml
  - disruption-budget.yaml
  - nats.yaml # remove this if you have a broker, and name yours in config.yaml
images:
  - name: hinge
    newName: hinge # where you pushed the image
    newTag: dev
