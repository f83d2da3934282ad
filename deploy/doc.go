// Package deploy holds Kubernetes manifests, Prometheus alert rules and a Grafana
// dashboard. Its only code is the tests that hold them, and the image, to the
// product. docs/deployment.md says how to use them.
package deploy
