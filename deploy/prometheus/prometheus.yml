# Scrapes the workers of deploy/kubernetes, from a Prometheus in the same cluster.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Give each stage a job of its own, whose name starts with "hinge".
  - job_name: hinge
    dns_sd_configs:
      - names: [hinge.default.svc.cluster.local] # SERVICE.NAMESPACE.svc.cluster.local
        type: A
        port: 8642
