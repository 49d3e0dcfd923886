# Copy this job to .gitlab-ci.yml, and name the repository and commit that you take sluice from.
sluice:
  stage: test
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    SLUICE_REPOSITORY: https://example.org/OWNER/sluice.git
    SLUICE_COMMIT: COMMIT
    # The base, and every commit since, are read too.
    GIT_DEPTH: "0"
  before_script:
    # Cargo reads settings where it is started, so that is not in the code under review.
    - (cd / && cargo install --locked --git "$SLUICE_REPOSITORY" --rev "$SLUICE_COMMIT" sluice-sast)
  script:
    # GitLab compares this report with the default branch's, so it holds every finding.
    - sluice scan --format gitlab --output gl-sast-report.json --fail-on never
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        sluice review "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}...HEAD"
      fi
  artifacts:
    when: always
    reports:
      sast: gl-sast-report.json
