{{- range $service, $values := .Values.services }}
{{- $own := include "shelfsight.own" (list $ $values) | fromYaml }}
{{- $ports := get (include "shelfsight.apis" $ | fromYaml) $service | default dict }}
{{- if $own.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "shelfsight.metadata" (list $ $service) | nindent 2 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  # The old pods carry on if the new ones refuse to start, as they do on a new embedder until the index is rebuilt.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "shelfsight.selector" (list $ $service) | nindent 6 }}
  template:
    {{- include "shelfsight.replica" (list $ $service $own) | nindent 4 }}
      containers:
        - name: {{ $service }}
          {{- include "shelfsight.container" (list $ $own (list "run" $service)) | nindent 10 }}
          ports:
            - {name: monitoring, containerPort: 9464}
            {{- range $name, $port := $ports }}
            - {name: {{ $name }}, containerPort: {{ $port }}}
            {{- end }}
          startupProbe: {httpGet: {path: /live, port: monitoring}, periodSeconds: 2, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /live, port: monitoring}, periodSeconds: 20, timeoutSeconds: 10}
          readinessProbe: {httpGet: {path: /ready, port: monitoring}, periodSeconds: 5, timeoutSeconds: 5}
          {{- if $ports }}
          # Calls keep coming until every node has heard that the pod is going.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          {{- end }}
---
{{ include "shelfsight.budget" (list $ $service) }}
{{- if $ports }}
---
apiVersion: v1
kind: Service
metadata: {{- include "shelfsight.metadata" (list $ $service) | nindent 2 }}
spec:
  type: {{ $own.serviceType }}
  selector: {{- include "shelfsight.selector" (list $ $service) | nindent 4 }}
  ports:
    {{- range $name, $port := $ports }}
    - {name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }}}
    {{- end }}
{{- end }}
{{- if $own.autoscaling.enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "shelfsight.metadata" (list $ $service) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "shelfsight.name" $ }}-{{ $service }}
  minReplicaCount: {{ max 1 $own.replicas }}
  # A replica with no partition would be idle.
  maxReplicaCount: {{ min $own.autoscaling.maxReplicas $.Values.settings.kafka.partitions | max 1 $own.replicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs monitoring.prometheusUrl" $.Values.monitoring.prometheusUrl | quote }}
        query: sum(max by (topic) (shelfsight_lag_events{job="{{ include "shelfsight.job" $ }}", stage="{{ $service }}"}))
        threshold: {{ $own.autoscaling.lagPerReplica | int | quote }}
        # No figure is not the same as no lag.
        ignoreNullValues: "false"
{{- end }}
{{- end }}
{{- end }}
