{{/* shelfsight.yaml: the user's settings, and what follows from the rest of the chart. */}}
{{- define "shelfsight.settings" -}}
{{- $name := include "shelfsight.name" . }}
{{- $query := printf "%s-query" $name }}
{{- $qualified := printf "%s.%s" $query .Release.Namespace }}
{{- $hosts := list $query $qualified (printf "%s.svc" $qualified) (printf "%s.svc.cluster.local" $qualified) .Values.ingress.host }}
{{- $settings := mergeOverwrite (deepCopy .Values.settings) (dict
  "data_dir" "/tmp/data"
  "listen" "0.0.0.0:50051"
  "access" (dict "require_tokens" true)
  "web" (dict "listen" "0.0.0.0:8750" "hosts" (concat (dig "web" "hosts" list .Values.settings) $hosts | compact))
  "monitoring" (dict "listen" "0.0.0.0:9464")) }}
{{- if .Values.tlsSecret }}
  {{- $_ := set $settings.access "tls" (dict "cert_file" "/tls/api/tls.crt" "key_file" "/tls/api/tls.key") }}
{{- end }}
{{- if .Values.triton.enabled }}
  {{- if .Values.settings.triton }}
    {{- fail "settings.triton is for a Triton of your own, so set triton.enabled to false, or leave it out" }}
  {{- end }}
  {{- $triton := dict "address" (printf "%s-triton:8001" $name) }}
  {{- if .Values.triton.gpu }}{{ $_ := set $triton "gpu" true }}{{ end }}
  {{- if .Values.triton.tlsSecret }}{{ $_ := set $triton "tls" (dict "ca_file" "/tls/triton-ca/ca.crt") }}{{ end }}
  {{- $_ := set $settings "triton" $triton }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* The volumes that every shelfsight container reads, by mount path. */}}
{{- define "shelfsight.mounted" -}}
/etc/shelfsight: {name: settings, configMap: {name: {{ include "shelfsight.name" . }}-settings}}
{{- with .Values.tlsSecret }}
/tls/api: {name: api-tls, secret: {secretName: {{ quote . }}}}
{{- end }}
{{- if and .Values.triton.enabled .Values.triton.tlsSecret }}
/tls/triton-ca: {name: triton-ca, secret: {secretName: {{ quote .Values.triton.tlsSecret }}, items: [{key: ca.crt, path: ca.crt}]}}
{{- end }}
{{- range $name, $source := .Values.files }}
/files/{{ $name }}: {{ merge (dict "name" (printf "file-%s" $name)) $source | toJson }}
{{- end }}
{{- end }}
