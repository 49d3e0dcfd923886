name: sluice review
description: Reports the security flaws and secrets that a pull request or a push introduces

inputs:
  range:
    description: What to review, as `sluice review` takes it; by default, what the event brings
    default: ""
  arguments:
    description: More options of `sluice review`, such as `--fail-on high`
    default: ""

outputs:
  comment:
    description: The path of the report as Markdown, for a comment on the pull request
    value: ${{ steps.review.outputs.comment }}

runs:
  using: composite
  steps:
    - id: source
      name: Name this version of sluice
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find Cargo.* src crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - id: kept
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/sluice
        key: sluice-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    # Cargo reads settings where it is started, so that is not in the code under review.
    - name: Build sluice
      if: steps.kept.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/sluice"

    - if: steps.kept.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/sluice
        key: ${{ steps.kept.outputs.cache-primary-key }}

    - id: review
      name: Review
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        ARGUMENTS: ${{ inputs.arguments }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [ -n "$RANGE" ]; then
          range=$RANGE
        elif [ -n "${GITHUB_BASE_REF:-}" ]; then
          range=origin/$GITHUB_BASE_REF...HEAD
        elif [ "$GITHUB_REF_NAME" = "$DEFAULT_BRANCH" ] && [[ $BEFORE =~ [1-9a-f] ]]; then
          range=$BEFORE...HEAD
        else
          range=origin/$DEFAULT_BRANCH...HEAD
        fi
        read -ra options <<<"$ARGUMENTS"
        review() { "$RUNNER_TEMP/sluice/bin/sluice" review "${options[@]}" "$@" -- "$range"; }

        comment=$RUNNER_TEMP/sluice-comment.md
        review --format markdown --output "$comment" || [ $? -eq 1 ]
        cat "$comment" >>"$GITHUB_STEP_SUMMARY"
        echo "comment=$comment" >>"$GITHUB_OUTPUT"
        review --format github
