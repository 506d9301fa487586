# One realm on three nodes. PostgreSQL and NATS are yours to bring. docs/nodes.md says what to fill in.
#
# Each node has a machine to itself and uses that machine's network, because a client must reach the node that runs its
# scene directly, over TCP and UDP. The load balancer carries only logins.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hotbay
spec:
  serviceName: hotbay-nodes
  replicas: 3
  podManagementPolicy: Parallel
  # An upgrade replaces one node at a time, and gives each new one a moment to take scenes before the next drains.
  updateStrategy: {type: RollingUpdate}
  minReadySeconds: 10
  selector:
    matchLabels: {app: hotbay}
  template:
    metadata:
      labels: {app: hotbay}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # SIGTERM drains a node and then saves, within 30 seconds.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, runAsNonRoot: true}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: hotbay}
      containers:
        - name: hotbay
          image: registry.example.com/mygame:1.0.0
          imagePullPolicy: Always
          args: [--node, $(POD), --node-url, "https://$(MACHINE).play.example.com:7700"]
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: MACHINE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          # HOTBAY_TOKEN, HOTBAY_NATS_TOKEN and PGPASSWORD
          envFrom:
            - secretRef: {name: hotbay}
          ports:
            - {name: https, containerPort: 7700, protocol: TCP}
            - {name: kcp, containerPort: 7700, protocol: UDP}
          # A first start compiles the modules.
          startupProbe:
            httpGet: {scheme: HTTPS, port: 7700, path: /readyz}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 7700, path: /readyz}
            periodSeconds: 2
            failureThreshold: 2
          # This one passes while the database is down, which no restart would mend.
          livenessProbe:
            httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 7701, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: "4", memory: 4Gi, ephemeral-storage: 1Gi}
            limits: {memory: 4Gi, ephemeral-storage: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/hotbay/tls, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: tls, secret: {secretName: hotbay-tls}}
  # A node keeps only compiled modules, fault reports and journals here. All that matters is in PostgreSQL.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hotbay
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: hotbay}
---
apiVersion: v1
kind: Service
metadata:
  name: hotbay-nodes
spec:
  clusterIP: None
  selector: {app: hotbay}
  ports:
    - {name: https, port: 7700}
---
apiVersion: v1
kind: Service
metadata:
  name: hotbay
spec:
  type: LoadBalancer
  # Limits and bans need the players' own addresses.
  externalTrafficPolicy: Local
  selector: {app: hotbay}
  ports:
    - {name: https, port: 443, targetPort: 7700}
