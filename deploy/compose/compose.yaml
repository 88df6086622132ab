# The whole stack on one machine. docs/deploying.md says what .env must hold.
name: shelfsight

x-shelfsight: &shelfsight
  image: shelfsight:0.1.0
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment:
    SHELFSIGHT_CONFIG: /etc/shelfsight.yaml
    SHELFSIGHT_MONITORING__TOKEN: ${METRICS_TOKEN:?set it in .env}
    SHELFSIGHT_QDRANT__API_KEY: &password ${SERVERS_PASSWORD:?set it in .env}
    SHELFSIGHT_REDIS__PASSWORD: *password
    SHELFSIGHT_S3__SECRET_ACCESS_KEY: *password
    SHELFSIGHT_TRITON__TOKEN: *password
  volumes:
    - ./shelfsight.yaml:/etc/shelfsight.yaml:ro
    - ${FRAMES:-./frames}:/frames:ro

# No service need start before another: each waits for its servers.
x-service: &service
  <<: *shelfsight
  depends_on: [kafka, redis, qdrant, minio, triton]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/ready')"]
    start_period: 3m

services:
  ingest: {<<: *service, command: [run, ingest], ports: ["127.0.0.1:50052:50051"]}
  detect: {<<: *service, command: [run, detect]}
  embed: {<<: *service, command: [run, embed]}
  search: {<<: *service, command: [run, search]}
  realgram: {<<: *service, command: [run, realgram]}
  tracking: {<<: *service, command: [run, tracking]}
  query: {<<: *service, command: [run, query], ports: ["127.0.0.1:50051:50051", "127.0.0.1:8750:8750"]}

  models:
    <<: *shelfsight
    # The others use the image that this one builds.
    build: ../..
    command: [triton-repository, /models, --follow]
    volumes:
      - ./shelfsight.yaml:/etc/shelfsight.yaml:ro
      - models:/models

  triton:
    image: ${TRITON_IMAGE:?set it in .env}
    restart: unless-stopped
    depends_on: [models]
    shm_size: 1gb
    command:
      - tritonserver
      - --model-repository=/models
      - --model-control-mode=poll
      - --repository-poll-secs=5
      - --exit-on-error=false
      - --allow-http=false
      - --grpc-restricted-protocol=metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging:token=${SERVERS_PASSWORD}
    volumes: [models:/models:ro]

  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --requirepass, *password]
    volumes: [redis:/data]

  qdrant:
    image: qdrant/qdrant:v1.21.0
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: *password
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: [qdrant:/qdrant/storage]

  minio:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    restart: unless-stopped
    # To MinIO on one drive, a folder is a bucket.
    entrypoint: [sh, -c, "mkdir -p /data/shelfsight && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: shelfsight
      MINIO_ROOT_PASSWORD: *password
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: [minio:/data]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [metrics-token]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/shelfsight/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana:/etc/grafana/provisioning:ro
      - ../helm/shelfsight/dashboards:/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  metrics-token: {environment: METRICS_TOKEN}

volumes: {models: {}, kafka: {}, redis: {}, qdrant: {}, minio: {}, prometheus: {}, grafana: {}}
