# The service has no authentication, and calls nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ldsperf
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: ldsperf}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {ldsperf-client: "true"}
      ports:
        - {port: http}
