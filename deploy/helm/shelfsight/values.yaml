# Built from the Dockerfile, and pushed to your own registry. Required.
image: ""
imagePullSecrets: []

# The settings file of every pod. It needs kafka.servers, redis.url, qdrant.url and s3.bucket.
# The chart sets the addresses to listen on, and always requires tokens.
settings:
  kafka: {partitions: 12, replication_factor: 3}
  monitoring: {log_format: json, log_each_event: true}

# Settings that come from existing Secrets, by their dotted names. `settings` refuses to hold a secret.
secrets:
  monitoring.token: {name: shelfsight, key: metrics-token}
  triton.token: {name: shelfsight, key: triton-token}

# Volumes by name, each mounted read-only in every pod at /files/<name>: certificates, models, a folder of frames.
files: {}

# An existing kubernetes.io/tls Secret, for gRPC and the page. Without one, TLS must end in front of them.
tlsSecret: ""

serviceAccount:
  # Such as the cloud role that may use the bucket.
  annotations: {}

# For every service, Triton and the jobs, each of which may set any of these for itself.
defaults:
  enabled: true
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
  env: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  serviceType: ClusterIP
  # On consumer lag, from `replicas` up. It needs KEDA and `monitoring.prometheusUrl`, and applies to services alone.
  autoscaling: {enabled: false, maxReplicas: 12, lagPerReplica: 50}

services:
  ingest: {}
  detect:
    resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 3Gi}}
  embed:
    resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 3Gi}}
  search:
    resources: {requests: {memory: 1Gi}, limits: {memory: 4Gi}}
  realgram: {}
  tracking: {}
  query:
    resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 4Gi}}

triton:
  # Without it, detect and embed run the models themselves, or use the Triton that settings.triton.address names.
  enabled: true
  # NVIDIA's tritonserver:<release>-py3; for a GPU, the Dockerfile's triton-gpu target. Required.
  image: ""
  replicas: 1
  gpu: false
  # An existing Secret with tls.crt, tls.key and ca.crt, for the name of Triton's Service.
  tlsSecret: ""
  resources: {requests: {cpu: "2", memory: 2Gi}, limits: {memory: 8Gi}}

backup:
  enabled: false
  schedule: "0 3 * * *"
  # Those of `shelfsight backup`, such as [s3://backups/shelfsight].
  args: []

# The job that an operator starts by hand.
rebuild:
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 4Gi}}

# For the page.
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach gRPC and the page, and the metrics. With none, anyone who has a token may.
  clients: []
  scrapers: []
  # NetworkPolicy egress rules. With any, pods reach only those, DNS and Triton.
  egress: []

monitoring:
  # These two need the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboards: true
  # On those three, for whatever selects them.
  labels: {}
  # Where your copy of docs/runbook.md is published.
  runbookUrl: docs/runbook.md
  # For autoscaling.
  prometheusUrl: ""
