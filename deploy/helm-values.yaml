# For Dagster's own chart, in the version of dagster in constraints.txt. See docs/running.md for the secret and the claim.
dagster-user-deployments:
  enabled: true
  deployments:
    - name: review-pipeline
      image:
        repository: registry.example/review-pipeline # Built from deploy/Dockerfile.
        tag: "0.3.0"
        pullPolicy: IfNotPresent
      dagsterApiGrpcArgs: [--module-name, review_pipeline.definitions]
      port: 3030
      # Each run's pod gets the same secrets and volumes as the code server.
      includeConfigInLaunchedRuns:
        enabled: true
      envSecrets:
        - name: review-pipeline
      # The command line in a pod finds Dagster's database by this, through deploy/dagster.yaml.
      env:
        - name: DAGSTER_POSTGRES_URL
          valueFrom:
            secretKeyRef: { name: review-pipeline, key: REVIEW_PIPELINE_LOCK_DATABASE_URL }
      podSecurityContext:
        fsGroup: 1000
      volumes:
        - name: storage
          persistentVolumeClaim:
            claimName: review-pipeline
      volumeMounts:
        - { name: storage, mountPath: /srv/archive, subPath: archive }
        - { name: storage, mountPath: /srv/home/reports, subPath: reports }

runLauncher:
  type: K8sRunLauncher
  config:
    k8sRunLauncher:
      runK8sConfig:
        podSpecConfig:
          securityContext:
            fsGroup: 1000

dagsterDaemon:
  runCoordinator:
    enabled: true
    config:
      queuedRunCoordinator:
        maxConcurrentRuns: 8

# The chart's web server and code server have no sign-in, and can spend money. See docs/running.md before you reach them.
ingress:
  enabled: false

telemetry:
  enabled: false
