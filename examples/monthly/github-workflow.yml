---
# Copy this to .github/workflows/. The runner needs Sidelab in its PATH, and SSH access to the hosts.
name: Kernel check
"on":
  schedule:
    - cron: "0 22 1 * *"
  workflow_dispatch:

permissions:
  contents: read

# A cancelled job leaves its hosts in a trial, until their watchdogs restore them.
concurrency:
  group: sidelab
  cancel-in-progress: false

jobs:
  check:
    runs-on: self-hosted
    # Longer than sidelab_deadline, which ends the run with every host restored.
    timeout-minutes: 720
    env:
      LC_ALL: C.UTF-8
      # The checkout deletes other files in its folder, and the next run needs this one.
      SIDELAB_REPORTS_DIR: /srv/sidelab/reports
    steps:
      - uses: actions/checkout@v4

      - name: Check the newest kernel
        run: |
          status=0
          sh examples/monthly/kernel-check.sh -e sidelab_deadline=8h || status=$?
          case $status in
            0) ;;
            3) echo "::error title=Fail::Do not take the new kernel. See the report." ;;
            4) echo "::error title=Cannot tell::The results do not decide it. See the report." ;;
            *) echo "::error title=Broken run::There is no verdict. Check the hosts with sidelab status." ;;
          esac
          exit $status
