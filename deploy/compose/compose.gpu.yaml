# docker compose -f compose.yaml -f compose.gpu.yaml up --build
x-gpu: &gpu
  environment: {SHELFSIGHT_TRITON__GPU: "true"}

services:
  ingest: *gpu
  detect: *gpu
  embed: *gpu
  search: *gpu
  realgram: *gpu
  tracking: *gpu
  query: *gpu
  models: *gpu
  triton:
    image: shelfsight-triton:0.1.0
    build: {context: ../.., target: triton-gpu, args: [TRITON_IMAGE]}
    environment: {HOME: /tmp, USER: triton}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
