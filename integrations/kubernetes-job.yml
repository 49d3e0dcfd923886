# One shard of `sluice eval run` or `sluice eval push replay` for each index of an Indexed Job.
# Name an image that has sluice, git and your scanner, and a ReadWriteMany claim that holds the
# prepared campaign. When the Job has ended, run `sluice eval merge --tool sluice` on that volume,
# or `sluice eval push merge --arm hook` after a replay.
apiVersion: batch/v1
kind: Job
metadata:
  name: sluice-eval
spec:
  completionMode: Indexed
  # Keep SLUICE_SHARD_COUNT equal to this.
  completions: 8
  parallelism: 8
  # A shard that is tried again keeps what it had finished, and its failure stops no other.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # The command could not run, and would not on a second try.
      - action: FailIndex
        onExitCodes:
          containerName: sluice
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sluice
          image: example.org/OWNER/sluice:TAG
          workingDir: /campaign
          command: [sluice, eval]
          # For a replay: [push, replay, --arm, hook]
          args: [run, --tool, sluice]
          env:
            # Kubernetes sets JOB_COMPLETION_INDEX, and has no variable for the count.
            - name: SLUICE_SHARD_COUNT
              value: "8"
            - name: HOME
              value: /tmp
          resources:
            requests: { cpu: "4", memory: 8Gi }
            limits: { cpu: "4", memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: campaign, mountPath: /campaign }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: campaign
          persistentVolumeClaim:
            claimName: sluice-campaign
        - name: scratch
          emptyDir: {}
