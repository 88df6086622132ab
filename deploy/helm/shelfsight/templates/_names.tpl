{{/* Short enough for a CronJob's name to begin with it. */}}
{{- define "shelfsight.name" -}}
{{ ternary .Release.Name (printf "%s-shelfsight" .Release.Name) (contains "shelfsight" .Release.Name) | trunc 42 | trimSuffix "-" }}
{{- end }}

{{/* The label `job` on this installation's metrics. */}}
{{- define "shelfsight.job" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}

{{- define "shelfsight.release" -}}
app.kubernetes.io/name: shelfsight
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* These take (list $ component). */}}
{{- define "shelfsight.selector" -}}
{{ include "shelfsight.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "shelfsight.metadata" -}}
{{- $ := first . -}}
name: {{ include "shelfsight.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "shelfsight.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* A component's values over the defaults, from (list $ values). Plain `merge` would drop false and 0. */}}
{{- define "shelfsight.own" -}}
{{ mergeOverwrite (deepCopy (first .).Values.defaults) (deepCopy (last .)) | toYaml }}
{{- end }}

{{/* The ports that users reach, by service. */}}
{{- define "shelfsight.apis" -}}
ingest: {grpc: 50051}
query: {grpc: 50051, web: 8750}
{{- end }}
