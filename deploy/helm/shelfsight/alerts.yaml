# For a scrape job named shelfsight. The chart puts its own job's name in the place of that.
groups:
  - name: shelfsight-pipeline
    rules:
      - alert: ShelfsightStageDown
        expr: |
          absent(shelfsight_stage_running{job="shelfsight", stage="ingest"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="detect"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="embed"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="search"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="realgram"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="tracking"})
          or absent(shelfsight_stage_running{job="shelfsight", stage="query"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.stage }} is running.
          runbook_url: docs/runbook.md#shelfsightstagedown

      - alert: ShelfsightServerAway
        expr: sum by (job, stage) (increase(shelfsight_outages_total{job="shelfsight"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stage }} keeps finding a server away."
          runbook_url: docs/runbook.md#shelfsightserveraway

      - alert: ShelfsightKafkaAway
        expr: min by (job) (shelfsight_routine_failing{job="shelfsight", routine="survey of lag"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No service gets an answer from Kafka.
          runbook_url: docs/runbook.md#shelfsightkafkaaway

      - alert: ShelfsightStageStalled
        expr: |
          max by (job, stage) (
            shelfsight_lag_events{job="shelfsight"} > 0
            or label_replace(shelfsight_inbox_events{job="shelfsight"} > 0, "stage", "ingest", "", "")
          )
          unless sum by (job, stage) (increase(shelfsight_events_total{job="shelfsight"}[5m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Events are waiting for {{ $labels.stage }}, and it finishes none.
          runbook_url: docs/runbook.md#shelfsightstagestalled

      # Cameras often send all at once, so lag is a fault only if it outlasts a round of them.
      - alert: ShelfsightFallingBehind
        expr: max by (job, stage) (shelfsight_lag_events{job="shelfsight"}) > 50
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stage }} has not caught up in 45 minutes."
          runbook_url: docs/runbook.md#shelfsightfallingbehind

      - alert: ShelfsightDeadLetters
        expr: max by (job) (shelfsight_dead_letters{job="shelfsight"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Events that have been set aside: {{ $value }}."
          runbook_url: docs/runbook.md#shelfsightdeadletters

      - alert: ShelfsightRoutineFailing
        expr: max by (job, routine) (shelfsight_routine_failing{job="shelfsight"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Background work keeps failing: {{ $labels.routine }}."
          runbook_url: docs/runbook.md#shelfsightroutinefailing

  - name: shelfsight-stores
    rules:
      - alert: ShelfsightManyUnknown
        expr: |
          sum by (job, company) (increase(shelfsight_facings_total{job="shelfsight", naming="unknown"}[3h]))
          / (sum by (job, company) (increase(shelfsight_facings_total{job="shelfsight"}[3h])) > 1000)
          > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the facings of {{ $labels.company }} get no name."
          runbook_url: docs/runbook.md#shelfsightmanyunknown

      - alert: ShelfsightNamesFlicker
        expr: |
          sum by (job, company) (increase(shelfsight_followed_facings_total{job="shelfsight", name="changed"}[3h]))
          / (sum by (job, company) (increase(shelfsight_followed_facings_total{job="shelfsight"}[3h])) > 1000)
          > 0.05
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the facings of {{ $labels.company }} change name between frames."
          runbook_url: docs/runbook.md#shelfsightnamesflicker

      # One camera's trouble is a task for the store. Many at once are the operator's.
      - alert: ShelfsightCamerasDown
        expr: |
          sum by (job, company, store) (max by (job, company, store, health) (shelfsight_cameras{job="shelfsight", health!="ok"}))
          / sum by (job, company, store) (max by (job, company, store, health) (shelfsight_cameras{job="shelfsight"}))
          >= 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cameras of {{ $labels.company }}/{{ $labels.store }} are in trouble."
          runbook_url: docs/runbook.md#shelfsightcamerasdown
