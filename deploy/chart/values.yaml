# The image that `make image` builds is the one value that you must set, in either form:
#   image: registry.example/muster:0.1.0
#   image: {repository: registry.example/muster, tag: 0.1.0, pullPolicy: IfNotPresent}
imagePullSecrets: []

# One leads, and the others stand by.
replicaCount: 1

# Whose plans it runs, and where it has rights. They must exist. Empty means all namespaces.
namespaces: []

serviceAccounts:
  # What a plan acts as unless it names one.
  default: default
  # The only others that a plan may name. Empty allows all.
  allowed: []

# Empty allows all.
allowedExecutors: []
allowedCommands: []

# The settings under `jobs:` of muster.yml: images, requests, limits, runtime_class and so on.
jobs: {}
# Any other settings of muster.yml. They win over what the chart writes.
config: {}
env: []

# Where others reach the Service, for callbacks and the web page. By default its name in the cluster.
url: ""
service:
  type: ClusterIP
  port: 8080
  annotations: {}
# A kubernetes.io/tls Secret. Without one, the Service speaks plain HTTP: put a proxy with TLS
# before it wherever it is reached from outside the cluster.
tlsSecret: ""

web:
  enabled: false
  # A Secret whose key `tokens` has lines of NAME, ROLE, TOKEN.
  tokensSecret: ""
  # Who may do what, as policy.csv. A plan is called NAMESPACE.NAME there.
  policy: ""
  # The settings under `server.oidc` of muster.yml: issuer, client_id and so on.
  oidc: {}
  # A Secret with that client's secret under the key `client-secret`.
  oidcSecret: ""

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
