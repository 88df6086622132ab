"""What Prometheus and Kubernetes are told."""
