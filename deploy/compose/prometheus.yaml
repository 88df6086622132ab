global: {scrape_interval: 15s}
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: shelfsight
    authorization: {credentials_file: /run/secrets/metrics-token}
    # A service's name gives the address of each of its replicas.
    dns_sd_configs:
      - names: [ingest, detect, embed, search, realgram, tracking, query]
        type: A
        port: 9464
