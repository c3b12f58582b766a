---
description: Any test of an installed Phoronix Test Suite, in a private home from which nothing is uploaded.
parameters:
  tests: {description: A test with its version such as pts/compress-7zip-1.10.0.}
  options: {default: "", description: The suite's PRESET_OPTIONS. Without them every combination runs.}
  times: {type: integer, least: 1, default: 3, description: Runs of the test in a repeat.}
  cache: {type: folder, default: "", description: A download-cache folder for hosts with no internet.}
  profiles: {type: folder, default: "", description: A test-profiles folder for such hosts or for your own tests.}
each: tests
needs:
  programs: [phoronix-test-suite]
# As root the suite reads /etc/phoronix-test-suite.xml whatever it is told, and that may allow uploads.
unprivileged: true
warmup: 0
repeats: 1
steps:
  linux:
    check: |
      if [ -w /etc ] || [ -w /etc/phoronix-test-suite.xml ]; then
        echo "as $(id -un) the suite would follow /etc/phoronix-test-suite.xml, and might upload. Give it another user"
        exit 1
      fi
    prepare: exec ./suite install
    run: exec ./suite run
parser: phoronix
# The result file names the real ones.
metrics:
  - {name: result, better: higher}
