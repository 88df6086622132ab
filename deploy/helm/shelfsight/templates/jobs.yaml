{{- range $job := list "backup" "rebuild" }}
{{- $own := include "shelfsight.own" (list $ (get $.Values $job)) | fromYaml }}
{{- if $own.enabled }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "shelfsight.metadata" (list $ $job) | nindent 2 }}
spec:
  # One with no schedule is only a pattern, for `kubectl create job --from`.
  schedule: {{ $own.schedule | default "@yearly" | quote }}
  suspend: {{ not $own.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      template:
        metadata:
          labels: {{- include "shelfsight.selector" (list $ $job) | nindent 12 }}
          annotations: {{ toJson $own.podAnnotations }}
        spec:
          restartPolicy: Never
          {{- include "shelfsight.pod" (list $ $own) | nindent 10 }}
          containers:
            - name: {{ $job }}
              {{- include "shelfsight.container" (list $ $own (prepend ($own.args | default list) $job)) | nindent 14 }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "shelfsight.metadata" (list . "doctor") | nindent 2 }}
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  {{- include "shelfsight.pod" (list . .Values.defaults) | nindent 2 }}
  containers:
    - name: doctor
      {{- include "shelfsight.container" (list . .Values.defaults (list "doctor")) | nindent 6 }}
