apiVersion: v1
kind: Service
metadata:
  name: ldsperf
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
