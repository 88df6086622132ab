{{- $job := include "shelfsight.job" . }}
apiVersion: v1
kind: Service
metadata: {{- include "shelfsight.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "shelfsight.release" . | nindent 4 }}
    shelfsight/role: service
  ports:
    - {name: monitoring, port: 9464, targetPort: monitoring}
{{- with .Values.monitoring }}
{{- if .serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ merge (include "shelfsight.metadata" (list $ "metrics") | fromYaml) (dict "labels" .labels) | toJson }}
spec:
  selector:
    matchLabels: {{- include "shelfsight.release" $ | nindent 6 }}
  endpoints:
    - port: monitoring
      interval: 30s
      authorization:
        credentials: {{ get $.Values.secrets "monitoring.token" | toJson }}
      # The dashboards and alerts tell installations apart by it.
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $job }}}
    {{- if $.Values.triton.enabled }}
    - port: triton-metrics
      interval: 30s
    {{- end }}
{{- end }}
{{- if .alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ merge (include "shelfsight.metadata" (list $ "alerts") | fromYaml) (dict "labels" .labels) | toJson }}
spec:
  {{- $.Files.Get "alerts.yaml" | replace "job=\"shelfsight\"" (printf "job=%q" $job) | replace "docs/runbook.md" .runbookUrl | nindent 2 }}
{{- end }}
{{- if .dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (include "shelfsight.metadata" (list $ "dashboards") | fromYaml) (dict "labels" (merge (dict "grafana_dashboard" "1") .labels)) | toJson }}
data:
  {{- range $path, $_ := $.Files.Glob "dashboards/*.json" }}
  shelfsight-{{ base $path }}: {{ $.Files.Get $path | fromJson | toJson | quote }}
  {{- end }}
{{- end }}
{{- end }}
