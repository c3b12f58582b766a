#!/bin/sh
# Run the kernel check, from the project's folder. Arguments go to ansible-playbook.
# Exit 0: pass, or no new kernel. 3: fail. 4: cannot tell. 2: the run broke.
# ansible-playbook's own exit status is the same for the last three.
reports=${SIDELAB_REPORTS_DIR:-reports}

# If Ansible cannot start, last month's result must not be taken for this one.
rm -f "$reports/result.json" || exit 2

ansible-playbook run-matrix.yml -e "@$(dirname "$0")/kernel-check.yml" -e "sidelab_reports_dir='$reports'" "$@"
sidelab history "$reports" >/dev/null

exec python3 - "$reports/result.json" <<'PYTHON'
import json, sys

try:
    with open(sys.argv[1]) as file:
        result = json.load(file)
except (OSError, ValueError):
    result = {"outcome": "broken", "message": "The playbook wrote no result.", "exit_status": 2}
print(f"{result['outcome']}: {result['message']}")
sys.exit(result["exit_status"])
PYTHON
