apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ printf "%s-recognize" (.Release.Name | trunc 42) }}
  labels:
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
spec:
  schedule: {{ .Values.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # One broken photo fails the job after the rest are done, and a retry would only repeat them.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: recognize
              image: {{ .Values.image | quote }}
              command:
                - shelfsight
                - recognize
                - {{ printf "/data/%s" .Values.photos | quote }}
                - --catalog
                - {{ printf "/data/%s" .Values.catalog | quote }}
                - --json
              resources: {{ toJson .Values.resources }}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /data, readOnly: true}
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: {{ .Values.claim | quote }}
                readOnly: true
