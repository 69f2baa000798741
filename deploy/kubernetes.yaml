# Untried: no cluster has run this. Set the image, the Temporal address and the service account's AWS role.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drayage
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: drayage
data:
  drayage.config.yaml: |
    worker:
      healthAddress: 0.0.0.0:8080
      metricsAddress: 0.0.0.0:9464
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drayage
spec:
  replicas: 2
  selector:
    matchLabels: { app: drayage }
  template:
    metadata:
      labels: { app: drayage }
      annotations: { prometheus.io/scrape: 'true', prometheus.io/port: '9464' }
    spec:
      serviceAccountName: drayage
      securityContext: { runAsNonRoot: true, runAsUser: 1000 }
      terminationGracePeriodSeconds: 90
      containers:
        - name: worker
          image: drayage
          env:
            - { name: TEMPORAL_ADDRESS, value: 'temporal-frontend:7233' }
            - { name: DRAYAGE_CONFIG, value: /config/drayage.config.yaml }
          ports:
            - { name: health, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            timeoutSeconds: 5
          resources:
            requests: { cpu: '1', memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false }
          volumeMounts:
            - { name: config, mountPath: /config }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: drayage } }
        - { name: scratch, emptyDir: { sizeLimit: 50Gi } }
