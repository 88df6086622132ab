apiVersion: v1
kind: ConfigMap
metadata: {{- include "shelfsight.metadata" (list . "settings") | nindent 2 }}
data:
  shelfsight.yaml: | {{- include "shelfsight.settings" . | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "shelfsight.metadata" (list . "pods") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
