# For `promtool test rules`. A check with no exp_alerts expects quiet.
rule_files: [../helm/shelfsight/alerts.yaml]
tests:
  - name: embed loses one replica, and ten minutes later the other
    interval: 1m
    input_series:
      - series: shelfsight_stage_running{job="shelfsight", stage="ingest"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="detect"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="search"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="realgram"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="tracking"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="query"}
        values: 1x30
      - series: shelfsight_stage_running{job="shelfsight", stage="embed", instance="a"}
        values: 1 stale
      - series: shelfsight_stage_running{job="shelfsight", stage="embed", instance="b"}
        values: 1x10 stale
    alert_rule_test:
      - {alertname: ShelfsightStageDown, eval_time: 10m}
      - {alertname: ShelfsightStageDown, eval_time: 14m}
      - alertname: ShelfsightStageDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: critical, stage: embed}
            exp_annotations:
              summary: "No replica of embed is running."
              runbook_url: docs/runbook.md#shelfsightstagedown

  - name: detect meets a two-minute outage, and search a long one
    interval: 1m
    input_series:
      - series: shelfsight_outages_total{job="shelfsight", stage="detect"}
        values: 0 6 12x60
      - series: shelfsight_outages_total{job="shelfsight", stage="search"}
        values: 0x20 6+6x20 126x20
    alert_rule_test:
      - {alertname: ShelfsightServerAway, eval_time: 12m}
      - {alertname: ShelfsightServerAway, eval_time: 50m}
      - alertname: ShelfsightServerAway
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: critical, stage: search}
            exp_annotations:
              summary: "search keeps finding a server away."
              runbook_url: docs/runbook.md#shelfsightserveraway

  - name: one pod cannot reach Kafka, and later none can
    interval: 1m
    input_series:
      - series: shelfsight_routine_failing{job="shelfsight", routine="survey of lag", instance="a"}
        values: 1x30
      - series: shelfsight_routine_failing{job="shelfsight", routine="survey of lag", instance="b"}
        values: 0x15 1x15
    alert_rule_test:
      - {alertname: ShelfsightKafkaAway, eval_time: 15m}
      - alertname: ShelfsightKafkaAway
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: critical}
            exp_annotations:
              summary: "No service gets an answer from Kafka."
              runbook_url: docs/runbook.md#shelfsightkafkaaway

  - name: detect is busy and realgram idle, while embed stops with three events waiting
    interval: 1m
    input_series:
      - series: shelfsight_lag_events{job="shelfsight", stage="detect"}
        values: 9x60
      - series: shelfsight_events_total{job="shelfsight", stage="detect"}
        values: 0+1x60
      - series: shelfsight_lag_events{job="shelfsight", stage="realgram"}
        values: 0x60
      - series: shelfsight_events_total{job="shelfsight", stage="realgram"}
        values: 5x60
      - series: shelfsight_lag_events{job="shelfsight", stage="embed"}
        values: 3x60
      - series: shelfsight_events_total{job="shelfsight", stage="embed"}
        values: 0+1x20 20x40
    alert_rule_test:
      - {alertname: ShelfsightStageStalled, eval_time: 30m}
      - alertname: ShelfsightStageStalled
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: critical, stage: embed}
            exp_annotations:
              summary: "Events are waiting for embed, and it finishes none."
              runbook_url: docs/runbook.md#shelfsightstagestalled

  - name: uploads stay in the inbox
    interval: 1m
    input_series:
      - series: shelfsight_inbox_events{job="shelfsight"}
        values: 4x30
      - series: shelfsight_lag_events{job="shelfsight", stage="ingest"}
        values: 0x30
    alert_rule_test:
      - alertname: ShelfsightStageStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: critical, stage: ingest}
            exp_annotations:
              summary: "Events are waiting for ingest, and it finishes none."
              runbook_url: docs/runbook.md#shelfsightstagestalled

  - name: detect clears each half-hourly burst, and embed does not
    interval: 5m
    input_series:
      - series: shelfsight_lag_events{job="shelfsight", stage="detect"}
        values: 2000-400x5 2000-400x5 2000-400x5
      - series: shelfsight_lag_events{job="shelfsight", stage="embed"}
        values: 0x3 100+100x14
    alert_rule_test:
      - {alertname: ShelfsightFallingBehind, eval_time: 60m}
      - alertname: ShelfsightFallingBehind
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning, stage: embed}
            exp_annotations:
              summary: "embed has not caught up in 45 minutes."
              runbook_url: docs/runbook.md#shelfsightfallingbehind

  - name: two replicas see the same three dead letters, until they are retried
    interval: 1m
    input_series:
      - series: shelfsight_dead_letters{job="shelfsight", instance="a"}
        values: 0x10 3x30 0x10
      - series: shelfsight_dead_letters{job="shelfsight", instance="b"}
        values: 0x10 3x30 0x10
    alert_rule_test:
      - {alertname: ShelfsightDeadLetters, eval_time: 20m}
      - {alertname: ShelfsightDeadLetters, eval_time: 45m}
      - alertname: ShelfsightDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning}
            exp_annotations:
              summary: "Events that have been set aside: 3."
              runbook_url: docs/runbook.md#shelfsightdeadletters

  - name: a webhook's receiver goes down, and a survey fails once
    interval: 1m
    input_series:
      - series: shelfsight_routine_failing{job="shelfsight", routine="webhook tasks"}
        values: 0x10 1x30
      - series: shelfsight_routine_failing{job="shelfsight", routine="survey of lag"}
        values: 0 1 0x40
    alert_rule_test:
      - {alertname: ShelfsightRoutineFailing, eval_time: 20m}
      - alertname: ShelfsightRoutineFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning, routine: webhook tasks}
            exp_annotations:
              summary: "Background work keeps failing: webhook tasks."
              runbook_url: docs/runbook.md#shelfsightroutinefailing

  - name: acme has many unknown, bolt few, and tiny too few facings to judge
    interval: 5m
    input_series:
      - series: shelfsight_facings_total{job="shelfsight", company="acme", naming="unknown"}
        values: 0+400x40
      - series: shelfsight_facings_total{job="shelfsight", company="acme", naming="named"}
        values: 0+600x40
      - series: shelfsight_facings_total{job="shelfsight", company="bolt", naming="unknown"}
        values: 0+100x40
      - series: shelfsight_facings_total{job="shelfsight", company="bolt", naming="named"}
        values: 0+900x40
      - series: shelfsight_facings_total{job="shelfsight", company="tiny", naming="unknown"}
        values: 0+5x40
      - series: shelfsight_facings_total{job="shelfsight", company="tiny", naming="named"}
        values: 0+0x40
    alert_rule_test:
      - {alertname: ShelfsightManyUnknown, eval_time: 50m}
      - alertname: ShelfsightManyUnknown
        eval_time: 2h
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning, company: acme}
            exp_annotations:
              summary: "40% of the facings of acme get no name."
              runbook_url: docs/runbook.md#shelfsightmanyunknown

  - name: acme has many changed, bolt few, and tiny too few facings to judge
    interval: 5m
    input_series:
      - series: shelfsight_followed_facings_total{job="shelfsight", company="acme", name="changed"}
        values: 0+100x40
      - series: shelfsight_followed_facings_total{job="shelfsight", company="acme", name="kept"}
        values: 0+900x40
      - series: shelfsight_followed_facings_total{job="shelfsight", company="bolt", name="changed"}
        values: 0+10x40
      - series: shelfsight_followed_facings_total{job="shelfsight", company="bolt", name="kept"}
        values: 0+990x40
      - series: shelfsight_followed_facings_total{job="shelfsight", company="tiny", name="changed"}
        values: 0+5x40
      - series: shelfsight_followed_facings_total{job="shelfsight", company="tiny", name="kept"}
        values: 0+0x40
    alert_rule_test:
      - {alertname: ShelfsightNamesFlicker, eval_time: 50m}
      - alertname: ShelfsightNamesFlicker
        eval_time: 2h
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning, company: acme}
            exp_annotations:
              summary: "10% of the facings of acme change name between frames."
              runbook_url: docs/runbook.md#shelfsightnamesflicker

  - name: leeds loses three cameras of four, and york one, which two replicas both report
    interval: 1m
    input_series:
      - series: shelfsight_cameras{job="shelfsight", company="acme", store="leeds", health="ok"}
        values: 4x10 1x50
      - series: shelfsight_cameras{job="shelfsight", company="acme", store="leeds", health="silent"}
        values: 0x10 3x50
      - series: shelfsight_cameras{job="shelfsight", company="acme", store="york", health="ok"}
        values: 2x60
      - series: shelfsight_cameras{job="shelfsight", company="acme", store="york", health="dark", instance="a"}
        values: 1x60
      - series: shelfsight_cameras{job="shelfsight", company="acme", store="york", health="dark", instance="b"}
        values: 1x60
    alert_rule_test:
      - {alertname: ShelfsightCamerasDown, eval_time: 35m}
      - alertname: ShelfsightCamerasDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: shelfsight, severity: warning, company: acme, store: leeds}
            exp_annotations:
              summary: "75% of the cameras of acme/leeds are in trouble."
              runbook_url: docs/runbook.md#shelfsightcamerasdown
