{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $release := include "shelfsight.release" $ | fromYaml }}
{{- $triton := include "shelfsight.selector" (list $ "triton") | fromYaml }}
# Shuts every pod to all but Prometheus. The policies below add to it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "shelfsight.metadata" (list $ "all") | nindent 2 }}
spec:
  podSelector: {matchLabels: {{ toJson $release }}}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 9464}, {port: 8002}]
      from: {{ toJson .scrapers }}
  {{- if .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 8001}]
      to: [{podSelector: {matchLabels: {{ toJson $triton }}}}]
    {{- toYaml .egress | nindent 4 }}
  {{- end }}
{{- range $service, $ports := include "shelfsight.apis" $ | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "shelfsight.metadata" (list $ $service) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "shelfsight.selector" (list $ $service) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson $.Values.networkPolicy.clients }}
      ports:
        {{- range $ports }}
        - port: {{ . }}
        {{- end }}
{{- end }}
{{- if $.Values.triton.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "shelfsight.metadata" (list $ "triton") | nindent 2 }}
spec:
  podSelector: {matchLabels: {{ toJson $triton }}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8001}]
      from: [{podSelector: {matchLabels: {{ toJson $release }}}}]
{{- end }}
{{- end }}
{{- end }}
