# The farm, for any repository to call: plan, build, baseline, ports, merge. It writes nothing to the repository.
name: Portfarm test

on:
  workflow_call:
    inputs:
      install:
        description: What pip installs Portfarm from
        type: string
        required: true
      lanes:
        description: The lanes, with commas between them
        type: string
        required: true
      paths:
        description: The projects' folders, one on each line
        type: string
        default: .
      toolchains:
        description: Build with each of these that a lane takes, with commas between them
        type: string
        default: ""
      shards:
        description: The most shards that a lane is divided into
        type: number
        default: 1
      executor:
        description: Where commands run on the self-hosted runners
        type: string
        default: docker
      arm-lanes:
        description: The lanes whose self-hosted runners are aarch64, with commas between them
        type: string
        default: ""
      accept:
        description: The reason for letting kernels be slower or spill more
        type: string
        default: ""
    secrets:
      token:
        description: Reads other private repositories, such as Portfarm's and submodules
        required: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    outputs:
      build: ${{ steps.plan.outputs.build }}
      baseline: ${{ steps.plan.outputs.baseline }}
      hardware: ${{ steps.plan.outputs.hardware }}
      emulated: ${{ steps.plan.outputs.emulated }}
      recipes: ${{ steps.wheel.outputs.recipes }}
    steps:
      - &checkout
        name: Check out, with every branch
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          submodules: recursive
          token: ${{ secrets.token || github.token }}
          persist-credentials: false
      - name: Make the one wheel that every job installs
        id: wheel
        env:
          INSTALL: ${{ inputs.install }}
          TOKEN: ${{ secrets.token }}
          GIT_CONFIG_COUNT: 1
          GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
          GIT_CONFIG_VALUE_0: '!printf "username=x-access-token\npassword=%s\n" "$TOKEN" #'
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$RUNNER_TEMP/plan" \
            -- "${INSTALL:?the input install is empty}"
          recipes=$(unzip -p "$RUNNER_TEMP"/plan/*.whl 'portfarm/toolchains/*' 'portfarm/emulator/*' '*/images/*' | sha256sum)
          echo "recipes=${recipes:0:16}" >>"$GITHUB_OUTPUT"
      - &install
        name: Install Portfarm
        id: install
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet "$RUNNER_TEMP"/plan/*.whl
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
      - name: Take the history, so that every job judges by the same past
        run: |
          mkdir -p "$RUNNER_TEMP/plan/history"
          if git rev-parse --quiet --verify refs/remotes/origin/portfarm-history; then
            git archive refs/remotes/origin/portfarm-history | tar -x -C "$RUNNER_TEMP/plan/history"
          fi
      - name: Plan
        id: plan
        env:
          PATHS: ${{ inputs.paths }}
          LANES: ${{ inputs.lanes }}
          TOOLCHAINS: ${{ inputs.toolchains }}
          SHARDS: ${{ inputs.shards }}
          ACCEPT: ${{ inputs.accept }}
          BEFORE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || github.event.before }}
          TRUSTED: &trusted >-
            ${{ github.event_name == 'schedule'
            || (github.event_name == 'push' || github.event_name == 'workflow_dispatch')
            && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
        run: |
          options=(--lanes="$LANES" --shards="$SHARDS" --history="$RUNNER_TEMP/plan/history")
          [ -z "$TOOLCHAINS" ] || options+=(--toolchains="$TOOLCHAINS")
          [ "$TRUSTED" = true ] || options+=(--no-hardware)
          # A branch's first push has no commit before it, and a forced one may have lost it.
          if git cat-file -e "$BEFORE^{commit}" 2>/dev/null; then
            options+=(--base="$BEFORE")
            ACCEPT=${ACCEPT:-$(git log --format=%B "$BEFORE..HEAD" | sed -n 's/^Portfarm-Accept: *//p' | paste -sd ' ')}
          fi
          [ -z "$ACCEPT" ] || options+=(--accept="$ACCEPT")
          mapfile -t paths < <(grep . <<<"$PATHS")
          portfarm plan "${options[@]}" --out "$RUNNER_TEMP/plan/plan.json" -- "${paths[@]}" >>"$GITHUB_OUTPUT"
      - name: Upload the plan
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: portfarm-plan
          path: ${{ runner.temp }}/plan
          retention-days: 7
          overwrite: true

  build:
    name: Build ${{ matrix.lane }}
    needs: plan
    runs-on: ${{ contains(inputs.arm-lanes, matrix.lane) && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.build) }}
    steps:
      - *checkout
      - &get-plan
        name: Download the plan
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: portfarm-plan
          path: ${{ runner.temp }}/plan
      - *install
      - &prepare
        name: Make room for a toolchain, and allow the namespaces that build it
        id: prepare
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Cache the toolchain
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with: &cache
          path: ~/.cache/portfarm
          key: portfarm-${{ runner.arch }}-${{ matrix.lane }}-${{ needs.plan.outputs.recipes }}
      - name: Build
        env:
          JOB: ${{ matrix.job }}
          LANE: ${{ matrix.lane }}
        run: |
          portfarm build --plan "$RUNNER_TEMP/plan/plan.json" --lanes "$LANE" \
            --history "$RUNNER_TEMP/plan/history" --out "$RUNNER_TEMP/out/$JOB"
      - name: Upload the bundles
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: portfarm-bundles-${{ matrix.lane }}
          path: ${{ runner.temp }}/out/${{ matrix.job }}/portfarm-files/bundles
          compression-level: 0
          retention-days: 7
          overwrite: true
      - &hand-in
        name: Upload this job's results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: portfarm-job-${{ matrix.job }}
          path: |
            ${{ runner.temp }}/out
            !${{ runner.temp }}/out/*/portfarm-files/bundles/**
          retention-days: 7
          overwrite: true

  # A caller chooses the inputs, and through them the plan. So the two jobs on self-hosted runners test the event
  # themselves, and no other job takes its runner's labels from either.
  baseline:
    name: Run ${{ matrix.job }}
    needs: [plan, build]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.baseline != '[]'
      && (github.event_name == 'schedule'
      || (github.event_name == 'push' || github.event_name == 'workflow_dispatch')
      && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)) }}
    runs-on: [self-hosted, "${{ matrix.lane }}"]
    timeout-minutes: 180
    permissions: {}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.baseline) }}
    env: &on-a-card
      PORTFARM_EXECUTOR: ${{ inputs.executor }}
    steps:
      - *get-plan
      - *install
      - &get-bundles
        name: Download the bundles
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: portfarm-bundles-${{ matrix.lane }}
          path: ${{ runner.temp }}/bundles
      - &shard
        name: Run the shard
        env:
          JOB: ${{ matrix.job }}
        run: |
          portfarm test "$RUNNER_TEMP/bundles" --plan "$RUNNER_TEMP/plan/plan.json" --shard "$JOB" --strict \
            --baseline-from "$RUNNER_TEMP/baseline" --history "$RUNNER_TEMP/plan/history" --out "$RUNNER_TEMP/out/$JOB"
      - *hand-in

  hardware:
    name: Run ${{ matrix.job }}
    needs: [plan, build, baseline]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.hardware != '[]'
      && (github.event_name == 'schedule'
      || (github.event_name == 'push' || github.event_name == 'workflow_dispatch')
      && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)) }}
    runs-on: [self-hosted, "${{ matrix.lane }}"]
    timeout-minutes: 180
    permissions: {}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.hardware) }}
    env: *on-a-card
    steps:
      - *get-plan
      - *install
      - *get-bundles
      - &get-baseline
        name: Download what the baseline lane gave
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: portfarm-job-cuda-gpu-*
          merge-multiple: true
          path: ${{ runner.temp }}/baseline
      - *shard
      - *hand-in

  emulated:
    name: Run ${{ matrix.job }}
    needs: [plan, build, baseline]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.emulated != '[]' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions: {}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.emulated) }}
    steps:
      - *get-plan
      - *install
      - *prepare
      - name: Restore the toolchain
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with: *cache
      - *get-bundles
      - name: Download the original, to emulate where no card has given a baseline
        if: ${{ matrix.lane != 'cuda-emu' && contains(inputs.lanes, 'cuda-emu') }}
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: portfarm-bundles-cuda-emu
          path: ${{ runner.temp }}/bundles
      - *get-baseline
      - *shard
      - *hand-in

  merge:
    name: Verdict
    needs: [plan, build, baseline, hardware, emulated]
    # A required check that is skipped counts as passed, so this one runs whatever happened.
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions: {}
    steps:
      - *get-plan
      - *install
      - name: Download the jobs' results
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: portfarm-job-*
          merge-multiple: true
          path: ${{ runner.temp }}/jobs
      - name: Merge
        env:
          TRUSTED: *trusted
        run: |
          options=(--plan "$RUNNER_TEMP/plan/plan.json" --strict --out "$RUNNER_TEMP/report")
          [ "$TRUSTED" != true ] || options+=(--history "$RUNNER_TEMP/plan/history" --record)
          portfarm merge "$RUNNER_TEMP/jobs" "${options[@]}"
      - name: Upload the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: portfarm-report
          path: ${{ runner.temp }}/report
          overwrite: true
      - name: Upload the history, with this run in it
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: portfarm-history
          path: ${{ runner.temp }}/plan/history/runs
          if-no-files-found: ignore
          retention-days: 7
          overwrite: true
