# One server, whose jobs keep their checkpoints on S3. docs/install.md makes the Secret and the
# ConfigMap that it reads.
apiVersion: v1
kind: Service
metadata:
  name: rillgate
spec:
  selector:
    app.kubernetes.io/name: rillgate
  ports:
    - name: http
      port: 7420
      targetPort: http
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rillgate
spec:
  # Servers share nothing, so a second one would not be a standby.
  replicas: 1
  serviceName: rillgate
  selector:
    matchLabels:
      app.kubernetes.io/name: rillgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rillgate
    spec:
      # The server gives its jobs 30 s for their last checkpoints.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: rillgate
          image: rillgate:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:7420
            - --data=/var/lib/rillgate/server
            - --allow-path=$(S3_PREFIX)
            - --checkpoints-dir=$(S3_PREFIX)/checkpoints
            - --log-format=json
          envFrom:
            # S3_PREFIX, AWS_REGION and, for a server other than Amazon's, AWS_ENDPOINT_URL.
            - configMapRef:
                name: rillgate
            # RILLGATE_TOKEN, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
            - secretRef:
                name: rillgate
          ports:
            - name: http
              containerPort: 7420
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /var/lib/rillgate }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
