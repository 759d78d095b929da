name: httpmut
description: Finds what an API client reads from its responses and no test checks.

inputs:
  command:
    description: The command that runs the tests, as words for a shell. By default it is that of httpmut.toml.
    default: ""
  arguments:
    description: More flags of the run, as words for a shell, such as `--quick --min-checked 80`.
    default: ""
  since:
    description: A commit or branch. Only what the changes since then affect is judged.
    default: ""
  working-directory:
    description: The folder in which the tests are run.
    default: "."
  cache-key:
    description: What tells this run's cache from those of others in the same job, as in a matrix.
    default: default
  upload-sarif:
    description: Whether to hand the findings to code scanning, which needs `security-events` to be `write`.
    default: "false"
  package:
    description: A tarball of httpmut to install. By default it is that of this action's release.
    default: ""

outputs:
  folder:
    description: The output folder, which has report.html.
    value: ${{ steps.run.outputs.folder }}
  sarif:
    description: The file with the findings as SARIF. It is empty if the run gave no results.
    value: ${{ steps.run.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install httpmut
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
        # A composite action gets these two only through `env`.
        REPOSITORY: ${{ github.action_repository }}
        RELEASE: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/.github/action/install"'

    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/httpmut/${{ inputs.cache-key }}
        key: httpmut:${{ runner.arch }}:${{ github.job }}:${{ inputs.cache-key }}:${{ github.run_id }}:${{ github.run_attempt }}
        restore-keys: "httpmut:${{ runner.arch }}:${{ github.job }}:${{ inputs.cache-key }}:"

    - name: Run httpmut
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
        SINCE: ${{ inputs.since }}
        OUTPUT: ${{ runner.temp }}/httpmut/${{ inputs.cache-key }}
      run: '"$GITHUB_ACTION_PATH/.github/action/run"'

    - if: ${{ !cancelled() && steps.run.outputs.sarif != '' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/httpmut/${{ inputs.cache-key }}
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.run.outputs.sarif != '' && inputs.upload-sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.run.outputs.sarif }}
        # The upload warns of every fingerprint that is not its own hash of the line. It hashes only the files
        # that it finds below this folder, and still learns the commit there.
        checkout_path: ${{ github.workspace }}/.git
        category: httpmut/${{ inputs.cache-key }}
