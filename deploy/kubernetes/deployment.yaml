apiVersion: apps/v1
kind: Deployment
metadata:
  name: ldsperf
spec:
  # No replicas: the autoscaler owns the count, and each apply would reset it.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    spec:
      automountServiceAccountToken: false
      # A Service named ldsperf would otherwise put LDSPERF_* variables among the program's own.
      enableServiceLinks: false
      # The drain delay, then 30 s for the last request and 30 s for its reply.
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ldsperf}
      containers:
        - name: ldsperf
          image: ldsperf:0.2.0
          ports:
            - {name: http, containerPort: 8080}
          env:
            # Three quarters of the memory limit. Admission is sized from it, so change the two together.
            - {name: GOMEMLIMIT, value: 1536MiB}
            # Time for proxies to stop sending requests here.
            - {name: LDSPERF_DRAIN_DELAY, value: 10s}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # The processor limit also sets how many requests are worked on at once.
            limits: {cpu: "2", memory: 2Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
