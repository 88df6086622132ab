{{/* What every pod's spec has, ending with its volumes, from (list $ own). */}}
{{- define "shelfsight.pod" -}}
{{- $ := first . }}{{ $own := last . -}}
serviceAccountName: {{ include "shelfsight.name" $ }}-pods
automountServiceAccountToken: false
# Kubernetes would otherwise add variables that begin with SHELFSIGHT_.
enableServiceLinks: false
terminationGracePeriodSeconds: 60
imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
nodeSelector: {{ toJson $own.nodeSelector }}
tolerations: {{ toJson $own.tolerations }}
affinity: {{ toJson $own.affinity }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- range include "shelfsight.mounted" $ | fromYaml }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "shelfsight.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A container that runs shelfsight, ending with its mounts, from (list $ own arguments). */}}
{{- define "shelfsight.container" -}}
{{- $ := first . }}{{ $own := index . 1 -}}
image: {{ $.Values.image | quote }}
command: {{ prepend (last .) "shelfsight" | toJson }}
resources: {{ toJson $own.resources }}
terminationMessagePolicy: FallbackToLogsOnError
{{ include "shelfsight.confined" . }}
env:
  - {name: SHELFSIGHT_CONFIG, value: /etc/shelfsight/shelfsight.yaml}
  {{- range $setting, $source := $.Values.secrets }}
  {{- if and $source (or (ne $setting "triton.token") $.Values.triton.enabled $.Values.settings.triton) }}
  - name: SHELFSIGHT_{{ $setting | replace "." "__" | upper }}
    valueFrom: {secretKeyRef: {{ toJson $source }}}
  {{- end }}
  {{- end }}
  {{- range $own.env }}
  - {{ toJson . }}
  {{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- range $path, $volume := include "shelfsight.mounted" $ | fromYaml }}
  - {name: {{ $volume.name }}, mountPath: {{ $path }}, readOnly: true}
  {{- end }}
{{- end }}

{{/* A Deployment's pod template up to its volumes, from (list $ component own). */}}
{{- define "shelfsight.replica" -}}
{{- $ := first . }}{{ $component := index . 1 }}{{ $own := last . -}}
metadata:
  labels:
    {{- include "shelfsight.selector" (list $ $component) | nindent 4 }}
    shelfsight/role: {{ eq $component "triton" | ternary "inference" "service" }}
  annotations: {{ merge (dict "checksum/settings" (include "shelfsight.settings" $ | sha256sum)) $own.podAnnotations | toJson }}
spec:
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "shelfsight.selector" (list $ $component) | nindent 10 }}
  {{- include "shelfsight.pod" (list $ $own) | nindent 2 }}
{{- end }}

{{/* From (list $ component). */}}
{{- define "shelfsight.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "shelfsight.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "shelfsight.selector" . | nindent 6 }}
{{- end }}
