apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ldsperf
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ldsperf}
  minReplicas: 2
  maxReplicas: 10
  # Memory says little about load: the heap may grow to GOMEMLIMIT and stay there.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
