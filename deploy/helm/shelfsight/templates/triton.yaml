{{- $own := include "shelfsight.own" (list . .Values.triton) | fromYaml }}
{{- if $own.enabled }}
{{- $guarded := "metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging" }}
{{- $writer := dict "env" $own.env "resources" .Values.defaults.resources }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "shelfsight.metadata" (list . "triton") | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  # There may be no spare GPU for a new pod to start on.
  strategy:
    rollingUpdate: {maxSurge: {{ ternary 0 1 $own.gpu }}, maxUnavailable: {{ ternary 1 0 $own.gpu }}}
  selector:
    matchLabels: {{- include "shelfsight.selector" (list . "triton") | nindent 6 }}
  template:
    {{- include "shelfsight.replica" (list . "triton" $own) | nindent 4 }}
        - {name: models, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        {{- with $own.tlsSecret }}
        - {name: triton-tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
      initContainers:
        - name: write-models
          {{- include "shelfsight.container" (list . $writer (list "triton-repository" "/models")) | nindent 10 }}
            - {name: models, mountPath: /models}
      containers:
        - name: triton
          image: {{ required "set triton.image, or set triton.enabled to false" $own.image | quote }}
          command:
            - tritonserver
            - --model-repository=/models
            - --model-control-mode=poll
            - --repository-poll-secs=5
            # A new model that fails to load must not take the old ones out of service.
            - --strict-readiness=false
            - --grpc-restricted-protocol={{ $guarded }}:token=$(TOKEN)
            - --http-restricted-api={{ $guarded }}:token=$(TOKEN)
            - --allow-gpu-metrics={{ $own.gpu }}
            {{- if $own.tlsSecret }}
            - --grpc-use-ssl=true
            - --grpc-server-cert=/tls/triton/tls.crt
            - --grpc-server-key=/tls/triton/tls.key
            {{- end }}
          env:
            - name: TOKEN
              valueFrom: {secretKeyRef: {{ get .Values.secrets "triton.token" | required "Triton needs triton.token in secrets" | toJson }}}
            # For caches, and for libraries that look up the user.
            - {name: HOME, value: /tmp}
            - {name: USER, value: triton}
          resources: {{ merge (deepCopy $own.resources) (ternary (dict "limits" (dict "nvidia.com/gpu" 1)) dict $own.gpu) | toJson }}
          {{- include "shelfsight.confined" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
            - {name: models, mountPath: /models, readOnly: true}
            {{- if $own.tlsSecret }}
            - {name: triton-tls, mountPath: /tls/triton, readOnly: true}
            {{- end }}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: triton-metrics, containerPort: 8002}
          startupProbe: {httpGet: {path: /v2/health/live, port: http}, periodSeconds: 5, failureThreshold: 120}
          livenessProbe: {httpGet: {path: /v2/health/live, port: http}, periodSeconds: 20, timeoutSeconds: 10}
          readinessProbe: {httpGet: {path: /v2/health/ready, port: http}, periodSeconds: 5, timeoutSeconds: 5}
        - name: follow-models
          {{- include "shelfsight.container" (list . $writer (list "triton-repository" "/models" "--follow")) | nindent 10 }}
            - {name: models, mountPath: /models}
---
{{ include "shelfsight.budget" (list . "triton") }}
---
apiVersion: v1
kind: Service
metadata: {{- include "shelfsight.metadata" (list . "triton") | nindent 2 }}
spec:
  selector: {{- include "shelfsight.selector" (list . "triton") | nindent 4 }}
  ports:
    - {name: grpc, port: 8001, targetPort: grpc}
    - {name: triton-metrics, port: 8002, targetPort: triton-metrics}
{{- end }}
