# The secrets come from compose.yaml.
data_dir: /tmp/data
listen: 0.0.0.0:50051
access: {require_tokens: true}
web: {listen: "0.0.0.0:8750"}
monitoring: {listen: "0.0.0.0:9464", log_each_event: true}
ingest: {folder: /frames}
kafka: {servers: "kafka:9092"}
redis: {url: "redis://redis:6379"}
qdrant: {url: "http://qdrant:6333"}
triton: {address: "triton:8001"}
s3: {bucket: shelfsight, endpoint: "http://minio:9000", access_key_id: shelfsight}
