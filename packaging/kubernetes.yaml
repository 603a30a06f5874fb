# Runs one relan node. Build the image from the Dockerfile, put its name below, and then run:
#   kubectl create secret generic relan --from-literal=RELAN_ADMIN_TOKEN=$(openssl rand -hex 16)
#   kubectl apply -f kubernetes.yaml
# A Service would spread one room's members over several replicas. For more replicas, list the pods in haproxy.cfg:
# relan-0.relan, relan-1.relan and so on.
# An ingress carries only TCP. Forward a public UDP port to each pod's port 9000, keeping the players' source addresses
# (a hostPort, or a LoadBalancer Service with externalTrafficPolicy: Local), and set RELAN_UDP_PUBLIC to that address.
# Without that, keyed rooms still work, but their datagrams stay on the WebSocket.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: relan
spec:
  serviceName: relan
  replicas: 1
  selector:
    matchLabels: { app: relan }
  template:
    metadata:
      labels: { app: relan }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9000" }
    spec:
      # Longer than --grace.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: relan
          image: relan
          args: [serve]
          env:
            - { name: RELAN_LOG_FORMAT, value: json }
            # Let only the ingress, or HAProxy, reach the Service.
            - { name: RELAN_TRUST_PROXY, value: "true" }
            # Behind a load balancer and an ingress that both append to X-Forwarded-For, name their networks:
            # - { name: RELAN_TRUSTED_PROXIES, value: "10.0.0.0/8" }
            - { name: RELAN_MAX_QUEUE_TOTAL, value: "134217728" }
            # - { name: RELAN_UDP_PUBLIC, value: "192.0.2.1:9000" }
          envFrom:
            - secretRef: { name: relan }
          ports:
            - { name: http, containerPort: 9000 }
            - { name: udp, containerPort: 9000, protocol: UDP }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/relan }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: relan
spec:
  clusterIP: None
  # A draining pod must stay reachable, because its members may need to resume.
  publishNotReadyAddresses: true
  selector: { app: relan }
  ports:
    - { name: http, port: 9000, targetPort: http }
    - { name: udp, port: 9000, targetPort: udp, protocol: UDP }
