# For the servers that docs/servers.md sets up, in the namespace `shelfsight`.
image: shelfsight:0.1.0

settings:
  kafka:
    servers: kafka-kafka-bootstrap:9093
    tls: {ca_file: /files/kafka-ca/ca.crt}
    sasl: {mechanism: SCRAM-SHA-512, username: shelfsight-kafka}
  redis: {url: "redis://redis:6379"}
  qdrant: {url: "http://qdrant:6333"}
  s3: {bucket: shelfsight, prefix: live, region: eu-west-2}
  ingest:
    s3: {bucket: cameras, prefix: frames, region: eu-west-2}
    poll_s: 30

secrets:
  kafka.sasl.password: {name: shelfsight-kafka, key: password}
  redis.password: {name: shelfsight, key: redis-password}
  qdrant.api_key: {name: shelfsight, key: qdrant-key}
  # Leave these four out when the service account has a role.
  s3.access_key_id: {name: shelfsight-s3, key: id}
  s3.secret_access_key: {name: shelfsight-s3, key: secret}
  ingest.s3.access_key_id: {name: shelfsight-s3, key: id}
  ingest.s3.secret_access_key: {name: shelfsight-s3, key: secret}

files:
  kafka-ca:
    secret: {secretName: kafka-cluster-ca-cert}

services:
  detect:
    autoscaling: {enabled: true}
  embed:
    autoscaling: {enabled: true}

triton:
  image: tritonserver:24.10-py3

backup:
  enabled: true
  args: [s3://shelfsight-backups/live]

ingress:
  host: shelves.example.com
  tlsSecret: shelves-tls

networkPolicy:
  scrapers:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  egress:
    - to: [{podSelector: {}}]
    # S3, and webhooks.
    - ports: [{port: 443}]

monitoring:
  serviceMonitor: true
  alerts: true
  labels: {release: kube-prometheus-stack}
  prometheusUrl: http://prometheus-operated.monitoring:9090
