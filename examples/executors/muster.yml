executors:
  gitlab-pipeline:
    url: http://127.0.0.1:8090
    token: {env: EXECUTOR_TOKEN}
    timeout: 2h
    secrets: []
